// A stream's twins on a map or a floor plan, with fences and alerts, and one twin's neighbours.
import { getJson, getLines, getStatus, path, poll } from "./api.js";
import { address, fill, html, labelled, link, note, offer, refresh, table } from "./dom.js";
import { FENCES_MAX, getFences } from "./fences.js";
import { getNeighbourhood } from "./neighbours.js";
import { Plot } from "./plot.js";
import { brief, counted, moment, named, number, ROWS_MAX } from "./showing.js";
import { Standings } from "./standings.js";

/** @typedef {import("./api.js").Fields} Fields */
/** @typedef {Awaited<ReturnType<typeof getNeighbourhood>>} Neighbourhood */

const TWINS_MAX = 20000;
const DEFINITIONS_MAX = 50; // Of the subscriptions that may have `near`.
const RINGS = ["bad", "other", "good", "warn"];
const NO_STREAM =
  "No stream that you may read keeps twins with a position. " +
  "That needs, say, position: {lat: lat, lon: lon}, and a state other than none.";

/** All that follows from a stream. @param {Fields[]} streams @param {string} name */
function downstreamOf(streams, name) {
  const reached = new Set([name]);
  for (let size = 0; size < reached.size;) {
    size = reached.size;
    for (const each of streams)
      if (each.from.some((/** @type {string} */ from) => reached.has(from))) reached.add(each.name);
  }
  return streams.filter((each) => reached.has(each.name));
}

class MapView {
  stream = "";
  frame = "";
  chosen = "";
  /** @type {{items: Fields[], total: number}} */
  twins = { items: [], total: 0 };
  /** @type {import("./fences.js").Fence[]} */
  fences = [];
  /** @type {Fields[]} */
  downstream = [];
  /** The definitions with `near`. @type {Fields[]} */
  nears = [];
  /** @type {Fields[]} */
  alerts = [];
  /** @type {Neighbourhood[]} */
  neighbourhoods = [];
  standings = new Standings();

  plot = new Plot((key) => this.choose(key));
  streams = html("select", { onchange: () => (location.hash = address("map", { stream: this.streams.value })) });
  frames = html("select", { onchange: () => this.turnTo(this.frames.value) });
  frameLabel = labelled("Frame", this.frames);
  finder = html("input", { type: "search", placeholder: "Its key", onchange: () => this.find(this.finder.value) });
  summary = html("section", { "aria-label": "Summary" });
  details = html("section", { "aria-label": "Chosen twin" });

  /** @param {HTMLElement} page @param {URLSearchParams} choices @param {AbortSignal} signal */
  constructor(page, choices, signal) {
    this.signal = signal;
    this.stream = choices.get("stream") ?? "";
    this.chosen = this.finder.value = choices.get("key") ?? "";
    this.frameLabel.hidden = true;
    const fit = html("button", { type: "button", onclick: () => this.plot.fit() }, "Fit");
    const bar = html(
      "div",
      { class: "bar" },
      html("h1", {}, "Map"),
      labelled("Stream", this.streams),
      this.frameLabel,
      labelled("Twin", this.finder),
      fit,
    );
    const keys = note(
      "Drag or use the arrows to move, the wheel or + and − to zoom, and 0 to fit. Click a twin, or step with [ and ].",
    );
    const side = html("div", {}, this.summary, this.details);
    fill(page, bar, html("div", { class: "columns side-last" }, html("section", {}, this.plot.canvas, keys), side));
    this.plot.canvas.addEventListener("keydown", ({ key }) => "[]".includes(key) && this.step(key === "]" ? 1 : -1));
    this.details.addEventListener(
      "click",
      ({ target }) => target instanceof HTMLButtonElement && this.choose(target.value),
    );
  }

  get isOnEarth() {
    return this.twins.items.some((twin) => "lat" in twin);
  }

  get placed() {
    return this.twins.items.filter((twin) => "lat" in twin || "x" in twin);
  }

  get visible() {
    return this.placed.filter(({ frame = "" }) => frame === this.frame);
  }

  /** @param {string} key */
  choose(key) {
    this.chosen = this.finder.value = key;
    this.neighbourhoods = [];
    history.replaceState(null, "", address("map", { stream: this.stream, key }));
    this.render();
  }

  /** By the whole key, or by its last part. @param {string} text */
  find(text) {
    const { items } = this.twins;
    this.choose((items.find(({ key }) => key === text) ?? items.find(({ key }) => brief(key) === text))?.key ?? text);
  }

  /** @param {number} direction */
  step(direction) {
    const keys = this.visible.map(({ key }) => key).sort(new Intl.Collator("en", { numeric: true }).compare);
    const at = keys.indexOf(this.chosen);
    this.choose(keys.at(at < 0 ? Math.min(0, direction) : (at + direction) % keys.length) ?? "");
  }

  /** @param {string} frame */
  turnTo(frame) {
    this.frame = frame;
    this.plot.forget();
    this.choose("");
  }

  /** What changes seldom. */
  async survey() {
    const { signal } = this;
    const { items } = await getLines("streams", signal);
    const names = items.filter(({ position, state }) => position && state !== "none").map(({ name }) => name);
    if (!names.includes(this.stream)) this.stream = names[0] ?? "";
    offer(this.streams, names, this.stream);
    if (!this.stream) return refresh(this.summary, note(NO_STREAM));
    this.downstream = downstreamOf((await getStatus(signal)).streams, this.stream);
    const monitors = this.downstream.filter(
      (each) => each.kind === "subscription" && ("open" in each || !("events" in each)),
    );
    const definitions = monitors
      .slice(0, DEFINITIONS_MAX)
      .map(({ name }) => getJson(path`subscriptions/${name}`, { signal }));
    this.nears = (await Promise.all(definitions)).filter(({ near }) => near);
    this.fences = await getFences(signal);
  }

  async watchAlerts() {
    const streams = downstreamOf((await getStatus(this.signal)).streams, this.stream);
    const alerting = streams.filter(({ name, open }) => open !== 0 && !this.nears.some((each) => each.name === name));
    this.alerts = (await this.standings.gather(alerting, TWINS_MAX, this.signal)).items.filter(
      ({ phase }) => phase !== "pending",
    );
  }

  async track() {
    const { chosen, signal } = this;
    if (!this.stream) return;
    const twins = await getLines(path`streams/${this.stream}/twins?limit=${TWINS_MAX}`, signal);
    const nears = chosen
      ? this.nears.filter(({ near }) => !near.of || [near.of].flat().some((key) => `${key}` === chosen))
      : [];
    const neighbourhoods = await Promise.all(
      nears.map((each) => getNeighbourhood(each, chosen, this.isOnEarth, signal)),
    );
    this.twins = twins;
    if (chosen === this.chosen) this.neighbourhoods = neighbourhoods;
    this.render();
  }

  render() {
    const { placed } = this;
    const frames = [...new Set(placed.map(({ frame = "" }) => frame))].sort().slice(0, ROWS_MAX);
    const twin = this.twins.items.find(({ key }) => key === this.chosen);
    if (twin && placed.includes(twin)) this.frame = twin.frame ?? "";
    else if (!frames.includes(this.frame)) this.frame = frames[0] ?? "";
    offer(this.frames, frames, this.frame);
    this.frameLabel.hidden = !frames.some(Boolean);

    const alerting = this.downstream.filter(
      (each) => each.kind === "subscription" && !this.nears.some(({ name }) => name === each.name),
    );
    const ringOf = new Map(alerting.map(({ name }, i) => [name, RINGS[i % RINGS.length]]));
    const rings = new Map(this.alerts.toReversed().map(({ key, subscription }) => [key, ringOf.get(subscription)]));
    const colours = new Map(
      this.neighbourhoods.flatMap(({ neighbours }) => neighbours.map(({ key, colour }) => [key, colour])),
    );
    const marks = this.visible.map(({ key, lon, lat, x = lon, y = lat }) => ({
      key,
      x,
      y,
      colour: colours.get(key),
      ring: rings.get(key),
    }));
    const fences = this.fences.filter(({ frame }) => !frame || frame === this.frame);
    const zones = this.neighbourhoods.flatMap((each) => (each.watchers && !each.neighbours.length ? [] : each.zones));
    this.plot.show({ marks, fences, zones, chosen: this.chosen, isOnEarth: this.isOnEarth });
    this.plot.canvas.ariaLabel =
      counted(marks.length, "twin") + (fences.length ? ` and ${counted(fences.length, "fence")}` : "");
    this.renderSummary(placed.length, ringOf);
    this.renderDetails(twin);
  }

  /** @param {number} placedCount @param {Map<string, string>} ringOf */
  renderSummary(placedCount, ringOf) {
    const { items, total } = this.twins;
    const counts = new Map();
    for (const { subscription } of this.alerts) counts.set(subscription, (counts.get(subscription) ?? 0) + 1);
    refresh(
      this.summary,
      html("h2", {}, this.plot.canvas.ariaLabel),
      ...[...counts].map(([name, count]) =>
        html("p", {}, html("b", { class: ringOf.get(name) }, "◯ "), `${name}: ${number(count)} open`),
      ),
      placedCount < items.length && note(`Without a position: ${counted(items.length - placedCount, "twin")}.`),
      items.length < total && note(`The stream has ${number(total)}. These were heard last.`),
      this.fences.length === FENCES_MAX && note("There may be more fences."),
    );
  }

  /** @param {Fields | undefined} twin */
  renderDetails(twin) {
    const key = this.chosen;
    if (!twin)
      return refresh(
        this.details,
        note(key ? `There is no twin ${key} here.` : "Choose a twin to see its alerts, zones and neighbours."),
      );
    const position = ["lat", "lon", "x", "y", "frame"]
      .filter((name) => name in twin)
      .map((name) => `${name} ${twin[name]}`);
    const alerts = this.alerts.filter((each) => each.key === key).slice(0, ROWS_MAX);
    refresh(
      this.details,
      html("h2", {}, named(key)),
      note(position.join(", ") || "It has no position", html("br"), moment(twin.time), " UTC"),
      ...this.neighbourhoods.map(describeNeighbourhood),
      ...alerts.map(({ subscription, area, watcher }) =>
        html(
          "p",
          {},
          "Open: ",
          link(subscription, "why", { subscription, key }),
          area && ` in ${brief(area)}`,
          watcher && ` for ${brief(watcher)}`,
        ),
      ),
    );
  }
}

/** @param {Neighbourhood} neighbourhood */
function describeNeighbourhood({ name, watchers, zones, neighbours }) {
  if (watchers && !neighbours.length) return note(`It has no neighbours in ${name}, where only a ${watchers} watches.`);
  const reaches = zones.map((zone) =>
    html("span", { class: zone.colour }, `${zone.name || "within"} ${zone.radius}${zone.isInMetres ? " m" : ""} `),
  );
  const rows = neighbours
    .slice(0, ROWS_MAX)
    .map(({ key, distance, zone, colour }) => [
      html("button", { type: "button", value: key }, brief(key)),
      distance.toLocaleString("en", { maximumSignificantDigits: 3 }),
      html("span", { class: colour }, zone),
    ]);
  return html(
    "div",
    {},
    html("p", {}, `Zones of ${name}: `, ...reaches),
    rows.length ? table([["Neighbour"], ["Distance", "number"], ["Zone"]], rows) : note("It has no neighbours."),
  );
}

/** @type {import("./main.js").View} */
export function showMap(page, choices, signal) {
  const view = new MapView(page, choices, signal);
  let hasStarted = false;
  poll(5000, signal, async () => {
    try {
      await view.survey();
    } finally {
      if (!hasStarted && view.stream) {
        hasStarted = true;
        poll(500, signal, () => view.track());
        poll(1000, signal, () => view.watchAlerts());
      }
    }
  });
}
