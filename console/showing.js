// How numbers, events and outcomes are shown, in every view alike.
import { Problem } from "./api.js";
import { fill, html, link } from "./dom.js";

/** @typedef {import("./api.js").Fields} Fields */

export const ROWS_MAX = 200;

/** @param {number | undefined} value */
export function number(value) {
  return value?.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 }) ?? "";
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return `${whole} s`;
  return whole < 3600 ? `${Math.floor(whole / 60)} min ${whole % 60} s` : `${number(whole / 3600)} h`;
}

/** In UTC, as weir has it. @param {string} time */
export const moment = (time) => html("time", { datetime: time, title: time }, time.slice(0, 19).replace("T", " "));

/** The last part of an IRI. @param {string} text */
export function brief(text) {
  return /^(https?:\/\/|urn:)/.test(text) ? (text.split(/[/#:]/).findLast(Boolean) ?? text) : text;
}

/** @param {string | undefined} text */
export const named = (text) => text && html("span", { title: text }, brief(text));

/** Events a second for each name, from counts that are given now and then. */
export class Rates {
  /** @type {Map<string, {count: number, time: number, history: number[]}>} */
  #last = new Map();

  /** Gives each one's recent rates, the newest last. @param {[name: string, count: number][]} counts */
  update(counts) {
    const time = performance.now() / 1000;
    const before = this.#last;
    this.#last = new Map();
    for (const [name, count] of counts) {
      const old = before.get(name);
      const history =
        old && count >= old.count ? [...old.history.slice(-39), (count - old.count) / (time - old.time)] : [];
      this.#last.set(name, { count, time, history });
    }
    return (/** @type {string} */ name) => this.#last.get(name)?.history ?? [];
  }
}

/** @type {Record<string, string>} */
const LOSSES = {
  rejected: "rejected",
  overruns: "over a limit",
  bad_positions: "with a bad position",
  missed_window: "too old for the window",
  rule_faults: "rule faults",
  type_mismatches: "of a wrong type",
  no_key: "without a key",
  no_time: "without a time",
  dead: "dead letters",
};

/** What has gone wrong with a stream, a source or a sink, in phrases. @param {Fields} figures */
export function troubles(figures) {
  const losses = Object.keys(LOSSES).filter((name) => figures[name]);
  const phrases = losses.map((name) => `${number(figures[name])} ${LOSSES[name]}`);
  if (figures.kind && ["rejects", "dead-letters"].includes(figures.name) && figures.events) {
    phrases.push(`${number(figures.events)} to look into`);
  }
  return figures.up === 0 ? ["down", ...phrases] : phrases;
}

/** @type {import("./dom.js").Column[]} */
export const EVENT_COLUMNS = [
  ["Time (UTC)", "short"],
  ["Key", "short"],
  ["Change", "short"],
  ["Data", "data"],
  ["Why", "short"],
];

/** @param {Fields} event @param {boolean} [isLogged] */
export function eventCells(event, isLogged = true) {
  const change = [
    event.change ?? (event.kind === "delete" && "delete"),
    event.area && brief(event.area),
    event.zone,
    event.watcher && `to ${brief(event.watcher)}`,
    event.late && "late",
  ];
  const data = event.data?.["@context"] ? { ...event.data, "@context": undefined, "@id": undefined } : event.data;
  const whole = html("pre");
  const details = html(
    "details",
    { ontoggle: () => fill(whole, JSON.stringify(event, null, 2)) },
    html(
      "summary",
      {},
      html(
        "code",
        {},
        (event.raw ?? (event.raw_base64 && `base64: ${event.raw_base64}`) ?? JSON.stringify(data)).slice(0, 300),
      ),
    ),
    whole,
  );
  const why = isLogged && link("why", "why", { stream: event.stream, id: event.id });
  return [moment(event.time), named(event.key), change.filter(Boolean).join(", "), details, why];
}

/** @param {Error} error */
export const problem = (error) => html("p", { class: "problem", role: "alert" }, error.message);

/** @param {string[] | undefined} warnings */
export const warned = (warnings = []) => warnings.map((text) => html("p", { class: "warn" }, `Warning: ${text}`));

/** A place for the outcome of the last thing that was asked. An earlier one is called off. */
export class Outcome {
  element = html("section", { "aria-label": "Outcome", "aria-live": "polite", hidden: true });
  #asking = new AbortController();

  /** @param {AbortSignal} signal */
  constructor(signal) {
    signal.addEventListener("abort", () => this.#asking.abort());
  }

  /**
   * @param {(signal: AbortSignal) => Promise<import("./dom.js").Child[]>} ask
   * @param {HTMLTextAreaElement} [source] Its caret goes to the place of an error.
   */
  async show(ask, source) {
    this.#asking.abort();
    const { signal } = (this.#asking = new AbortController());
    fill(this.element, "Working…").hidden = false;
    try {
      const children = await ask(signal);
      if (!signal.aborted) fill(this.element, ...children);
    } catch (error) {
      if (signal.aborted) return;
      fill(this.element, problem(/** @type {Error} */ (error)));
      if (source && error instanceof Problem) point(source, error.fields);
    }
  }
}

/** @param {HTMLTextAreaElement} source @param {{line?: number, column?: number}} place */
function point(source, { line, column = 1 }) {
  if (!line) return;
  const lines = source.value.split("\n", line);
  lines.push([...(lines.pop() ?? "")].slice(0, column - 1).join(""));
  const offset = lines.join("\n").length;
  source.focus();
  source.setSelectionRange(offset, offset + 1);
}
