// The zones around one twin, and who is in them, by the subscriptions with `near`.
import { getLines, path } from "./api.js";

/** @typedef {import("./api.js").Fields} Fields */
/** @typedef {import("./plot.js").Zone & {name: string}} Zone */

const COLOURS = ["bad", "warn", "good", "other"]; // From the innermost.

/** @param {number | string} distance */
const unitsOf = (distance) => parseFloat(`${distance}`) * (`${distance}`.endsWith("km") ? 1000 : 1);

/** @param {Fields} near @param {boolean} isOnEarth @returns {Zone[]} */
function zonesOf({ zones = {}, within, metric }, isOnEarth) {
  const all = Object.entries(zones).map(([name, distance]) => ({ name, radius: unitsOf(distance) }));
  all.sort((a, b) => a.radius - b.radius);
  if (within !== undefined && unitsOf(within) !== all.at(-1)?.radius) all.push({ name: "", radius: unitsOf(within) });
  return all.map((zone, i) => ({
    ...zone,
    isSquare: metric === "chebyshev",
    isInMetres: metric ? metric === "geodesic" : isOnEarth,
    colour: COLOURS[zone.name ? Math.min(i, COLOURS.length - 1) : COLOURS.length - 1],
  }));
}

/** @param {Fields} definition @param {string} watcher @param {boolean} isOnEarth @param {AbortSignal} signal */
export async function getNeighbourhood({ name, near }, watcher, isOnEarth, signal) {
  const zones = zonesOf(near, isOnEarth);
  const { items } = await getLines(path`streams/${name}/events?watcher=${watcher}&present=true&limit=1`, signal);
  const neighbours = items.map(({ key, distance, zone = "" }) => ({
    key,
    distance,
    zone,
    colour: zones.find((each) => each.name === zone)?.colour,
  }));
  const watchers = near.each === "all" ? undefined : near.each; // The class, if only some watch.
  return { name, watchers, zones, neighbours: neighbours.sort((a, b) => a.distance - b.distance) };
}
