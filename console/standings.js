// Gathers the open alerts and running timers of several subscriptions.
import { getLines, hasStatus, path } from "./api.js";

/** @typedef {import("./api.js").Fields} Fields */

const SUBSCRIPTIONS_MAX = 50;

export class Standings {
  /** The names of those that have none to give, such as a `near`. @type {Set<string>} */
  #without = new Set();

  /**
   * Each item has its `subscription`. `omitted` counts the standings that were not fetched.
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
    let omitted = busy
      .slice(SUBSCRIPTIONS_MAX)
      .reduce((sum, each) => sum + Math.max(each.open ?? 0, each.timers ?? 0), 0);
    for (const { name } of busy.slice(0, SUBSCRIPTIONS_MAX)) {
      try {
        const own = await getLines(path`subscriptions/${name}/standings?limit=${limit}`, signal);
        items = items.concat(own.items.map((item) => ({ ...item, subscription: name })));
        omitted += own.total - own.items.length;
      } catch (error) {
        if (hasStatus(error, 400)) this.#without.add(name);
        else if (!hasStatus(error, 404)) throw error;
      }
    }
    return { items, omitted };
  }
}
