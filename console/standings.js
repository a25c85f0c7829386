// Gathers the open alerts and running timers of several subscriptions.
import { getLines, hasStatus, path } from "./api.js";

/** @typedef {import("./api.js").Fields} Fields */

const SUBSCRIPTIONS_MAX = 50;

export class Standings {
  /** The names of those that have none to give, such as a `near`. @type {Set<string>} */
  #without = new Set();

  /**
   * Each item has its `subscription`. The counts take in what is over the limit, but not the `unasked` subscriptions.
   * @param {Fields[]} streams As in the status. @param {number} limit For each. @param {AbortSignal} signal
   */
  async gather(streams, limit, signal) {
    const busy = streams.filter(
      (each) =>
        each.kind === "subscription" &&
        !this.#without.has(each.name) &&
        (each.events === undefined || each.open || each.timers),
    );
    busy.sort((a, b) => Number(b.open > 0) - Number(a.open > 0));
    /** @type {Fields[]} */
    let items = [];
    const counted = [];
    for (const each of busy.slice(0, SUBSCRIPTIONS_MAX)) {
      try {
        const own = await getLines(path`subscriptions/${each.name}/standings?limit=${limit}`, signal);
        items = items.concat(own.items.map((item) => ({ ...item, subscription: each.name })));
        counted.push({ open: each.open ?? own.total, timers: each.timers ?? 0 });
      } catch (error) {
        if (hasStatus(error, 400)) this.#without.add(each.name);
        else if (!hasStatus(error, 404)) throw error;
      }
    }
    return {
      items,
      open: counted.reduce((sum, { open }) => sum + open, 0),
      timers: counted.reduce((sum, { timers }) => sum + timers, 0),
      unasked: Math.max(0, busy.length - SUBSCRIPTIONS_MAX),
    };
  }
}
