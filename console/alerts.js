// The alerts that are open, and the timers that run.
import { brokerNow, getStatus, poll } from "./api.js";
import { fill, html, labelled, link, note, refresh, table } from "./dom.js";
import { counted, duration, moment, named, number, ROWS_MAX } from "./showing.js";
import { Standings } from "./standings.js";

/** @typedef {import("./api.js").Fields} Fields */

/**
 * @param {Element} section @param {string} title @param {Fields[]} items @param {number} total
 * @param {import("./dom.js").Column} column @param {(item: Fields) => import("./dom.js").Child} cell
 */
function showList(section, title, items, total, column, cell) {
  const count = Math.max(total, items.length);
  const rows = items
    .slice(0, ROWS_MAX)
    .map((item) => [
      link(item.subscription, "streams", { tail: item.subscription }),
      named(item.key),
      named(item.area),
      named(item.watcher),
      cell(item),
      link("why", "why", { subscription: item.subscription, key: item.key }),
    ]);
  refresh(
    section,
    html("h2", {}, `${title}: ${number(count)}`),
    count > rows.length && note(`${number(rows.length)} of them are shown.`),
    rows.length > 0 && table([["Subscription"], ["Key"], ["Area"], ["Watcher"], column, ["Why"]], rows),
  );
}

/** @type {import("./main.js").View} */
export function showAlerts(page, _choices, signal) {
  const filter = html("input", { type: "search", placeholder: "Subscription" });
  const open = html("section", { "aria-label": "Open alerts" });
  const timers = html("section", { "aria-label": "Running timers" });
  const rest = html("p", { class: "warn" });
  fill(page, html("div", { class: "bar" }, html("h1", {}, "Alerts"), labelled("Filter", filter)), rest, open, timers);
  const standings = new Standings();
  poll(1000, signal, async () => {
    const streams = (await getStatus(signal)).streams.filter(({ name }) => name.includes(filter.value));
    const { items, unasked, ...totals } = await standings.gather(streams, 1000, signal);
    const alerts = items
      .filter(({ phase }) => phase !== "pending")
      .sort((a, b) => Date.parse(b.since) - Date.parse(a.since) || 0);
    const running = items.filter(({ due }) => due).sort((a, b) => Date.parse(a.due) - Date.parse(b.due));
    showList(open, "Open alerts", alerts, totals.open, ["Since (UTC)", "short"], ({ phase, since }) =>
      html("span", {}, phase === "clearing" && "clearing since ", since && moment(since)),
    );
    showList(
      timers,
      "Running timers",
      running,
      totals.timers,
      ["Unless something changes", "short"],
      ({ phase, due }) =>
        `${phase === "clearing" ? "clears" : "alerts"} in ${duration((Date.parse(due) - brokerNow()) / 1000)}`,
    );
    fill(rest, unasked > 0 && `This leaves out ${counted(unasked, "subscription")}. Use the filter to see others.`);
  });
}
