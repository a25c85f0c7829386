// Every stream with its rate, and the live tail of one.
import { follow, getStatus, hasStatus, parseExactly, poll } from "./api.js";
import { fill, html, labelled, link, note, refresh, row, svg, table } from "./dom.js";
import { counted, EVENT_COLUMNS, eventCells, number, problem, Rates, ROWS_MAX, troubles } from "./showing.js";

/** @typedef {import("./api.js").Fields} Fields */

const TAIL_LENGTH = 50;
const REPLAYED_MAX = 2000; // A stream with more events than this is followed from now.

/** @type {import("./dom.js").Column[]} */
const COLUMNS = [
  ["Name"],
  ["Kind"],
  ["From"],
  ["Events", "number"],
  ["A second", "number"],
  ["Lately"],
  ["Twins", "number"],
  ["Trouble", "bad"],
];

/** @param {number[]} rates */
function sparkline(rates) {
  const top = Math.max(1, ...rates);
  const points = rates.map((rate, i) => `${120 - 3 * (rates.length - 1 - i)} ${(21 - (19 * rate) / top).toFixed(1)}`);
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 121 22", "aria-hidden": "true" },
    points.length > 0 && svg("path", { d: `M${points.join("L")}` }),
  );
}

/** @param {HTMLElement} section @param {Fields} stream @param {AbortSignal} signal */
function showTail(section, stream, signal) {
  const events = table(EVENT_COLUMNS, []);
  const body = events.tBodies[0];
  const pause = html("input", { type: "checkbox" });
  const isReplayed = stream.events <= REPLAYED_MAX;
  const tally = html("span", { class: "muted" }, `Waiting for ${isReplayed ? "" : "new "}events`);
  const gap = html("p", { class: "warn" });
  const trouble = html("div");
  const bar = html(
    "div",
    { class: "bar" },
    html("h2", {}, `Live tail of ${stream.name}`),
    tally,
    labelled("Pause", pause),
  );
  fill(section, bar, trouble, gap, events).hidden = false;
  let count = 0;
  /** @type {string[]} */
  const waiting = [];
  /** @param {string} line */
  const take = (line) => {
    count++;
    if (waiting.push(line) > TAIL_LENGTH) waiting.shift();
  };
  follow(stream.name, isReplayed ? "" : "now", signal, take, (error) => {
    fill(trouble, error && problem(error));
    if (hasStatus(error, 410))
      fill(gap, "Some events are missing here: the log no longer had the place that was reached.");
  });
  // Rows stand still while they are being read or reached for.
  body.addEventListener("focusin", () => (pause.checked = true));
  poll(250, signal, async () => {
    if (count)
      fill(tally, `${counted(count, "event")}${count > TAIL_LENGTH ? `, of which ${TAIL_LENGTH} are shown` : ""}`);
    if (pause.checked) return;
    for (const line of waiting.splice(0)) body.prepend(row(EVENT_COLUMNS, eventCells(parseExactly(line))));
    while (body.rows.length > TAIL_LENGTH) body.deleteRow(-1);
  });
}

/** @type {import("./main.js").View} */
export function showStreams(page, choices, signal) {
  const filter = html("input", { type: "search" });
  const list = html("section", { "aria-label": "Streams" });
  const tail = html("section", { "aria-label": "Live tail", hidden: true });
  fill(page, html("div", { class: "bar" }, html("h1", {}, "Streams"), labelled("Filter", filter)), list, tail);
  const rates = new Rates();
  let isTailing = false;
  poll(1000, signal, async () => {
    const { streams, isPartial } = await getStatus(signal);
    const fitting = streams.filter(({ name }) => name.includes(filter.value));
    fitting.sort((a, b) => Number(a.name === "rejects") - Number(b.name === "rejects"));
    const shown = fitting.slice(0, ROWS_MAX);
    const history = rates.update(shown.map(({ name, events }) => [name, events]));
    const rows = shown.map((each) => [
      link(each.name, "streams", { tail: each.name }),
      each.kind,
      each.from.join(", "),
      number(each.events),
      number(history(each.name).at(-1)),
      sparkline(history(each.name)),
      number(each.twins),
      troubles(each).join(", "),
    ]);
    refresh(
      list,
      table(COLUMNS, rows),
      fitting.length > ROWS_MAX &&
        note(`These are the first ${ROWS_MAX} of ${number(fitting.length)}. Use the filter for others.`),
      isPartial && note('Counters need a token that may read "*".'),
      !isPartial &&
        streams.length === 1 &&
        note("There are no streams yet. Name some in the config, or publish to a broker that has none."),
    );
    if (isTailing) return;
    const wanted = choices.get("tail");
    const chosen = wanted ? streams.find(({ name }) => name === wanted) : shown[0];
    isTailing = Boolean(chosen);
    if (chosen) showTail(tail, chosen, signal);
    else if (wanted) fill(tail, note(`There is no stream ${wanted} that you may read.`)).hidden = false;
    if (chosen && wanted) tail.scrollIntoView({ block: "nearest" });
  });
}
