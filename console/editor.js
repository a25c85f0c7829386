// Writes a subscription, tries it on the log, and saves it.
import { call, getJson, getStatus, path, poll } from "./api.js";
import { fill, form, html, labelled, link, note, refresh, table } from "./dom.js";
import { counted, EVENT_COLUMNS, eventCells, Outcome, ROWS_MAX, warned } from "./showing.js";

/** @typedef {import("./api.js").Fields} Fields */

/** A field on each line. JSON is YAML, so it serves for whatever is not a plain word. @param {Fields} fields */
function asYaml(fields) {
  const names = Object.keys(fields).filter((name) => name !== "name");
  names.sort((a, b) => Number(b === "from") - Number(a === "from"));
  const lines = names.map((name) => {
    const value = fields[name];
    const isText = typeof value === "string";
    if (isText && /^[a-z][\w-]*$/i.test(value) && !/^(true|false|null)$/i.test(value)) return `${name}: ${value}`;
    if (isText && /^\S[^\r]*\S\n$/.test(value)) return `${name}: |\n${value.trimEnd().replace(/^/gm, "  ")}`;
    return `${name}: ${JSON.stringify(value)}`;
  });
  return `${lines.join("\n")}\n`;
}

/** @param {Fields} trial */
function describeTrial(trial) {
  const rows = trial.last.toReversed().map((/** @type {Fields} */ event) => eventCells(event, false).slice(0, -1));
  return [
    html("h2", {}, `Over the last ${counted(trial.tried, "event")} it would have sent ${trial.events}`),
    note(`Nothing was saved. It would be indexed by ${trial.indexed_by}.`),
    ...warned(trial.warnings),
    rows.length > 0 && table(EVENT_COLUMNS.slice(0, -1), rows),
  ];
}

/** @type {import("./main.js").View} */
export function showEditor(page, choices, signal) {
  let opened = choices.get("name");
  const list = html("ul", { class: "plain" });
  const name = html("input", { required: true, value: opened ?? "my-subscription", spellcheck: "false" });
  const text = html("textarea", { rows: 10, spellcheck: "false", "aria-label": "Definition" });
  const draft = `draft:${opened ?? ""}`; // What was typed and not saved.
  text.value = sessionStorage.getItem(draft) ?? "";
  text.addEventListener("input", () => sessionStorage.setItem(draft, text.value));
  const outcome = new Outcome(signal);
  if (opened && text.value)
    outcome.show(async () => ["This is your draft, which is not saved. Empty it and reload to see what is."]);
  const route = () => path`subscriptions/${name.value}`;
  /** @type {string[]} */
  let names = [];

  /** @param {string} query @param {AbortSignal} signal */
  const put = (query, signal) => getJson(route() + query, { method: "PUT", body: text.value, signal });
  const tryIt = () => outcome.show(async (signal) => describeTrial(await put("?dry_run=true", signal)), text);
  const save = () => {
    if (!name.reportValidity()) return;
    if (name.value !== opened && names.includes(name.value) && !confirm(`Replace the subscription ${name.value}?`))
      return;
    outcome.show(async (signal) => {
      const saved = await put("", signal);
      opened = saved.name;
      sessionStorage.removeItem(draft);
      return [
        html("p", {}, `Saved ${saved.name}. `, link("Follow it", "streams", { tail: saved.name })),
        ...warned(saved.warnings),
      ];
    }, text);
  };
  const remove = () => {
    if (!name.reportValidity() || !confirm(`Remove the subscription ${name.value}, and put its events out of reach?`))
      return;
    outcome.show(async (signal) => (await call(route(), { method: "DELETE", signal })) && [`Removed ${name.value}.`]);
  };

  const buttons = [
    html("button", { class: "primary" }, "Dry run"),
    html("button", { type: "button", onclick: save }, "Save"),
    html("button", { type: "button", onclick: remove }, "Remove"),
    html("span", { class: "muted" }, "Ctrl+Enter makes a dry run."),
  ];
  const help = note(
    "YAML, as in the config: from, key, type, area, if, where, for, clear, silent, near and more. ",
    "To vary one from the config, give it another name.",
  );
  const editor = html(
    "section",
    {},
    form(tryIt, {}, labelled("Name", name), text, html("div", { class: "bar" }, ...buttons), help),
  );
  const side = html("section", { "aria-label": "Subscriptions" }, list);
  fill(
    page,
    html("h1", {}, "Subscriptions"),
    html("div", { class: "columns side-first" }, side, html("div", {}, editor, outcome.element)),
  );

  let isFilled = false;
  poll(2000, signal, async () => {
    const { streams } = await getStatus(signal);
    names = streams.filter(({ kind }) => kind === "subscription").map((each) => each.name);
    const items = names.slice(0, ROWS_MAX).map((each) => html("li", {}, link(each, "subscriptions", { name: each })));
    const rest = names.length > ROWS_MAX && html("li", { class: "muted" }, `and ${names.length - ROWS_MAX} more`);
    refresh(list, html("li", {}, link("+ New", "subscriptions")), ...items, rest);
    if (isFilled) return;
    const first = streams.find((each) => each.kind === "stream" && each.name !== "rejects");
    const start = opened
      ? asYaml(await getJson(path`subscriptions/${opened}`, { signal }))
      : `from: ${first?.name ?? "STREAM"}\n# if: temp > 8\n# for: 5m\n`;
    text.value ||= start;
    isFilled = true;
  });
}
