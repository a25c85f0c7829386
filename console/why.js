// What lies behind an event, and how a key stands with a subscription.
import { getJson, getStatus, path, poll } from "./api.js";
import { address, fill, form, html, labelled, note, refresh, table } from "./dom.js";
import { EVENT_COLUMNS, eventCells, Outcome, ROWS_MAX } from "./showing.js";

/** @typedef {import("./api.js").Fields} Fields */

/** @param {string} text */
const code = (text) => html("code", {}, text);

/** @param {Fields[] | undefined} conditions */
function conditionTable(conditions = []) {
  const rows = conditions.map(({ holds, subscription, condition, text, detail, facts = [] }) => [
    html("b", { class: holds ? "good" : "bad" }, holds ? "holds" : "fails"),
    subscription,
    code(`${condition}: ${text}`),
    html("div", {}, detail, facts.length > 0 && html("pre", { class: "muted" }, facts.join("\n"))),
  ]);
  return rows.length > 0 && table([["Verdict"], ["Subscription", "short"], ["Condition"], ["Because"]], rows);
}

/** @param {Fields[] | undefined} derivation */
function derivationTable(derivation = []) {
  const rows = derivation.map(({ number, fact, rule, from = [], tests = [], event }) => [
    number,
    code(fact),
    rule ? `rule ${rule}${from.length ? `, from ${from.join(", ")}` : ""}` : event ? "an event" : "the knowledge",
    code(tests.join(", ")),
  ]);
  return rows.length > 0 && table([["No.", "number"], ["Fact"], ["By"], ["Tests"]], rows);
}

/** @param {Fields} step @param {number} i */
function describeStep({ event, reason, conditions, derivation }, i) {
  return html(
    "section",
    {},
    html("h2", {}, `${i + 1}. ${event ? `In ${event.stream}: ` : ""}${reason}`),
    event && table(EVENT_COLUMNS.slice(0, -1), [eventCells(event).slice(0, -1)]),
    conditionTable(conditions),
    derivationTable(derivation),
  );
}

/** @param {Record<string, string>} asked @param {AbortSignal} signal */
async function askWhy({ stream, id }, signal) {
  return (await getJson(path`streams/${stream}/events/${id}/why`, { signal })).steps.map(describeStep);
}

/** @param {Record<string, string>} asked @param {AbortSignal} signal */
async function askWhyNot({ subscription, key, watcher }, signal) {
  const route = path`subscriptions/${subscription}/why-not/${key}` + (watcher ? path`?watcher=${watcher}` : "");
  const { holds, reason, conditions } = await getJson(route, { signal });
  const verdict = `The conditions of ${subscription} ${holds ? "hold" : "do not hold"} for ${key}`;
  return [html("h2", { class: holds ? "good" : "bad" }, verdict), html("p", {}, reason), conditionTable(conditions)];
}

/** @type {import("./main.js").View} */
export function showWhy(page, choices, signal) {
  const outcome = new Outcome(signal);
  const names = html("datalist", { id: "names" });

  /** It is asked at once if the address has its fields. @param {string} title @param {typeof askWhy} ask @param {Record<string, string>} fields */
  const question = (title, ask, fields) => {
    const inputs = Object.keys(fields).map((name, i) =>
      html("input", {
        name,
        value: choices.get(name) ?? "",
        required: i < 2,
        list: i === 0 && "names",
        spellcheck: "false",
      }),
    );
    const submit = () => {
      const asked = Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
      history.replaceState(null, "", address("why", asked));
      outcome.show((signal) => ask(asked, signal));
    };
    if (inputs[0].value && inputs[1].value) submit();
    return form(
      submit,
      { class: "bar" },
      ...inputs.map((input) => labelled(fields[input.name], input)),
      html("button", { class: "primary" }, title),
    );
  };

  const questions = [
    question("Why not?", askWhyNot, { subscription: "Subscription", key: "Key", watcher: "Watcher" }),
    question("Why?", askWhy, { stream: "Stream", id: "Event id" }),
    note(
      "The first tells how a key stands now; a watcher is only for near. Each event in a live tail links to the second.",
    ),
  ];
  fill(page, html("h1", {}, "Why, and why not"), html("section", {}, ...questions, names), outcome.element);
  poll(10000, signal, async () => {
    const { streams } = await getStatus(signal);
    refresh(names, ...streams.slice(0, ROWS_MAX).map(({ name }) => html("option", { value: name })));
  });
}
