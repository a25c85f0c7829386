// The way from sources through streams, reasoners and subscriptions to sinks.
import { getStatus, poll } from "./api.js";
import { address, fill, html, labelled, note, refresh, svg, table } from "./dom.js";
import { counted, duration, number, Rates, ROWS_MAX, troubles } from "./showing.js";

/** @typedef {import("./api.js").Fields} Fields */
/** @typedef {{id: string, kind: string, figures: Fields, count: number, inputs: Box[], column: number, row: number}} Box */

const [WIDTH, HEIGHT, ACROSS, DOWN] = [208, 80, 256, 96];

/** @param {Fields} status */
function boxesOf(status) {
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @param {string} id @param {string} kind @param {Fields} figures @param {number} count */
  const add = (id, kind, figures, count) => boxes.set(id, { id, kind, figures, count, inputs: [], column: 0, row: 0 });
  /** @param {string} from @param {string} to */
  const join = (from, to) => boxes.has(from) && boxes.get(to)?.inputs.push(/** @type {Box} */ (boxes.get(from)));
  for (const each of status.sources) add(`source ${each.name}`, "source", each, each.messages);
  for (const each of status.streams) add(each.name, each.kind, each, each.events);
  for (const each of status.sinks) add(`sink ${each.name}`, "sink", each, each.delivered);
  for (const each of status.sources) join(`source ${each.name}`, each.into);
  for (const each of status.sinks) join(each.from, `sink ${each.name}`);
  for (const each of status.streams) {
    for (const from of each.from) join(from, each.name);
    join(each.name, each.to);
  }
  return [...boxes.values()];
}

/** Those that fit, with all that is upstream of them. @param {Box[]} boxes @param {string} text */
function narrow(boxes, text) {
  const kept = new Set(boxes.filter(({ figures }) => figures.name.includes(text)).slice(0, ROWS_MAX));
  for (const box of kept) for (const input of box.inputs) if (kept.size < 2 * ROWS_MAX) kept.add(input);
  for (const box of kept) box.inputs = box.inputs.filter((input) => kept.has(input));
  return boxes.filter((box) => kept.has(box));
}

/** Each goes right of its inputs, unless they form a circle, and level with them if there is room. @param {Box[]} boxes */
function arrange(boxes) {
  const seen = new Set();
  /** @param {Box} box @returns {number} */
  const place = (box) => {
    if (seen.has(box)) return box.column;
    seen.add(box);
    return (box.column = Math.max(0, ...box.inputs.map((input) => place(input) + 1)));
  };
  const lastColumn = Math.max(0, ...boxes.map(place));
  /** @param {Box} box */
  const level = (box) => box.inputs[0]?.row ?? 0;
  /** @param {Box} box */
  const isOwn = (box) => Number(["rejects", "dead-letters"].includes(box.id));
  for (let column = 0; column <= lastColumn; column++) {
    const members = boxes
      .filter((box) => box.column === column)
      .sort((a, b) => isOwn(a) - isOwn(b) || level(a) - level(b));
    members.forEach((box, i) => (box.row = Math.max(level(box), i && members[i - 1].row + 1)));
  }
}

/** @param {string} text @param {number} length */
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** @param {Box} box @param {number | undefined} rate */
function drawBox({ kind, figures, count, column, row }, rate) {
  const wrong = troubles(figures);
  const lag = figures.waiting > 0 && `${number(figures.waiting)} waiting, lag ${duration(figures.lag_seconds)}`;
  const remark = [...wrong, lag, figures.open > 0 && `${number(figures.open)} open`].filter(Boolean).join(", ");
  const tally = count === undefined ? "" : `${counted(count, "event")}${rate ? `, ${number(rate)} a second` : ""}`;
  return svg(
    "a",
    {
      href: address("streams", { tail: figures.into ?? (kind === "sink" ? figures.from : figures.name) }),
      class: `${kind}${wrong.length ? " troubled" : ""}`,
      transform: `translate(${column * ACROSS + 2} ${row * DOWN + 2})`,
    },
    svg("title", {}, [`${kind} ${figures.name}`, tally, remark, figures.problem].filter(Boolean).join("\n")),
    svg("rect", { width: WIDTH, height: HEIGHT, rx: 8 }),
    svg("text", { x: 10, y: 17 }, figures.type ? `${figures.type} ${kind}` : kind),
    svg("text", { x: 10, y: 35, class: "name" }, clipped(figures.name, 21)),
    svg("text", { x: 10, y: 53 }, clipped(tally, 31)),
    svg("text", { x: 10, y: 70, class: "note" }, clipped(remark, 31)),
  );
}

/** @param {Box} from @param {Box} to */
function drawEdge(from, to) {
  const [x1, y1] = [from.column * ACROSS + WIDTH + 2, from.row * DOWN + HEIGHT / 2];
  const [x2, y2] = [to.column * ACROSS + 1, to.row * DOWN + HEIGHT / 2];
  return svg("path", { class: "edge", d: `M${x1} ${y1}C${x1 + 28} ${y1} ${x2 - 34} ${y2} ${x2} ${y2}m-7 -4l7 4l-7 4` });
}

/** @param {Fields} status */
function connectorTable(status) {
  const rows = ["source", "sink", "peer"].flatMap((role) =>
    status[`${role}s`]
      .slice(0, ROWS_MAX)
      .map((/** @type {Fields} */ each) => [
        each.name,
        `${each.type} ${role}`,
        html("span", { class: each.up ? "good" : "bad" }, each.up ? "up" : "down"),
        number(each.waiting),
        role === "sink" && duration(each.lag_seconds),
        number(each.dead ?? each.rejected),
        each.problem,
      ]),
  );
  if (!rows.length)
    return note(
      status.isPartial
        ? 'Sources, sinks and counters need a token that may read "*".'
        : "There are no sources, sinks or peers.",
    );
  return table(
    [
      ["Name"],
      ["Kind"],
      ["State"],
      ["Waiting", "number"],
      ["Lag", "number"],
      ["Rejected or dead", "number"],
      ["Problem", "bad"],
    ],
    rows,
  );
}

/** @type {import("./main.js").View} */
export function showFlow(page, _choices, signal) {
  const filter = html("input", { type: "search" });
  const chart = html("section", { "aria-label": "Flow" });
  const connectors = html("section", { "aria-label": "Sources, sinks and peers" });
  fill(page, html("div", { class: "bar" }, html("h1", {}, "Flow"), labelled("Filter", filter)), chart, connectors);
  const rates = new Rates();
  poll(1000, signal, async () => {
    const status = await getStatus(signal);
    const all = boxesOf(status);
    const boxes = narrow(all, filter.value);
    arrange(boxes);
    const history = rates.update(boxes.map(({ id, count }) => [id, count]));
    const width = Math.max(0, ...boxes.map(({ column }) => column)) * ACROSS + WIDTH + 4;
    const height = Math.max(0, ...boxes.map(({ row }) => row)) * DOWN + HEIGHT + 4;
    const edges = svg("g", {}, ...boxes.flatMap((box) => box.inputs.map((input) => drawEdge(input, box))));
    refresh(
      chart,
      svg(
        "svg",
        { class: `flow${width < 1700 ? " fitted" : ""}`, width, height, viewBox: `0 0 ${width} ${height}` },
        edges,
        ...boxes.map((box) => drawBox(box, history(box.id).at(-1))),
      ),
      boxes.length < all.length && note(`These are ${boxes.length} of ${number(all.length)}, by the filter.`),
      status.refused_messages > 0 &&
        html("p", { class: "bad" }, `Publishers have had an error for ${counted(status.refused_messages, "message")}.`),
    );
    refresh(connectors, connectorTable(status));
  });
}
