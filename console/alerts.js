// The alerts that are open, and the timers that run.
import { brokerNow, getStatus, poll } from "./api.js";
import { fill, html, labelled, link, note, refresh, table } from "./dom.js";
import { duration, moment, named, number, ROWS_MAX } from "./showing.js";
import { Standings } from "./standings.js";

/** @typedef {import("./api.js").Fields} Fields */

/**
 * @param {Element} section @param {string} title @param {Fields[]} items
 * @param {import("./dom.js").Column} column @param {(item: Fields) => import("./dom.js").Child} cell
 */
function showList(section, title, items, column, cell) {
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
    html("h2", {}, `${title}: ${number(items.length)}`),
    rows.length > 0 && table([["Subscription"], ["Key"], ["Area"], ["Watcher"], column, ["Why"]], rows),
    items.length > ROWS_MAX && note(`These are the first ${ROWS_MAX}.`),
  );
}

/** @type {import("./main.js").View} */
export function showAlerts(page, _choices, signal) {
  const filter = html("input", { type: "search", placeholder: "Subscription" });
  const open = html("section", { "aria-label": "Open alerts" });
  const timers = html("section", { "aria-label": "Running timers" });
  const rest = note();
  fill(page, html("div", { class: "bar" }, html("h1", {}, "Alerts"), labelled("Filter", filter)), open, timers, rest);
  const standings = new Standings();
  poll(1000, signal, async () => {
    const streams = (await getStatus(signal)).streams.filter(({ name }) => name.includes(filter.value));
    const { items, omitted } = await standings.gather(streams, 1000, signal);
    const alerts = items
      .filter(({ phase }) => phase !== "pending")
      .sort((a, b) => Date.parse(b.since) - Date.parse(a.since));
    const running = items.filter(({ due }) => due).sort((a, b) => Date.parse(a.due) - Date.parse(b.due));
    showList(open, "Open alerts", alerts, ["Since (UTC)", "short"], ({ phase, since }) =>
      html("span", {}, phase === "clearing" && "clearing since ", moment(since)),
    );
    showList(
      timers,
      "Running timers",
      running,
      ["Unless something changes", "short"],
      ({ phase, due }) =>
        `${phase === "clearing" ? "clears" : "alerts"} in ${duration((Date.parse(due) - brokerNow()) / 1000)}`,
    );
    fill(rest, omitted > 0 && `${number(omitted)} more alerts or timers are left out.`);
  });
}
