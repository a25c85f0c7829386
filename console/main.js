// The frame: which view is shown, the theme, the token, and word of a broker that is in trouble.
import { showAlerts } from "./alerts.js";
import { fill, html, link } from "./dom.js";
import { showEditor } from "./editor.js";
import { showFlow } from "./flow.js";
import { showMap } from "./map.js";
import { showSparql } from "./sparql.js";
import { showStreams } from "./streams.js";
import { showWhy } from "./why.js";

/**
 * A view fills `page`, by the choices in its address, and stops all that it does at the signal.
 * @typedef {(page: HTMLElement, choices: URLSearchParams, signal: AbortSignal) => void} View
 * @type {Map<string, [title: string, show: View]>}
 */
const VIEWS = new Map([
  ["streams", ["Streams", showStreams]],
  ["flow", ["Flow", showFlow]],
  ["map", ["Map", showMap]],
  ["alerts", ["Alerts", showAlerts]],
  ["subscriptions", ["Subscriptions", showEditor]],
  ["why", ["Why", showWhy]],
  ["sparql", ["SPARQL", showSparql]],
]);

/** @param {string} selector @returns {any} */
const part = (selector) => document.querySelector(selector);

let showing = new AbortController();

/** By the step that has met it. @type {Map<unknown, Error>} */
const errors = new Map();

function showTrouble() {
  const [first] = errors.values();
  fill(part("#trouble"), first?.message).hidden = !first;
}

function showView() {
  const [, asked, query] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  const name = VIEWS.has(asked) ? asked : "streams";
  const [title, show] = /** @type {[string, View]} */ (VIEWS.get(name));
  showing.abort();
  showing = new AbortController();
  errors.clear();
  showTrouble();
  document.title = `${title} · weir`;
  for (const each of part("nav").children) each.ariaCurrent = each.textContent === title ? "page" : null;
  const hadFocus = part("main").contains(document.activeElement);
  const page = html("div");
  fill(part("main"), page);
  if (hadFocus) part("main").focus();
  show(page, new URLSearchParams(query), showing.signal);
}

/** @param {string} reason */
function askForToken(reason) {
  if (part("#token-dialog").open) return;
  fill(part("#token-note"), reason);
  part("#token").value = part("#token-dialog").returnValue = "";
  part("#token-dialog").showModal();
}

function startTokens() {
  let hasDeclined = false;
  part("#change-token").addEventListener("click", () => askForToken("The console may do what its token may."));
  addEventListener("unauthorized", () => {
    if (hasDeclined) return;
    askForToken(sessionStorage.getItem("token") ? "This broker has no such token." : "This broker needs a token.");
  });
  part("#token-dialog").addEventListener("close", () => {
    hasDeclined = !part("#token-dialog").returnValue;
    if (hasDeclined) return;
    sessionStorage.setItem("token", part("#token").value.trim());
    part("#token").value = "";
    showView();
  });
}

function startTheme() {
  const theme = part("#theme");
  document.documentElement.dataset.theme = theme.value = localStorage.getItem("theme") ?? "";
  theme.addEventListener("change", () => {
    localStorage.setItem("theme", (document.documentElement.dataset.theme = theme.value));
  });
}

fill(part("nav"), ...[...VIEWS].map(([name, [title]]) => link(title, name)));
addEventListener("hashchange", showView);
addEventListener("trouble", (event) => {
  const { error, step } = /** @type {CustomEvent} */ (event).detail;
  if (error) errors.set(step, error);
  else errors.delete(step);
  showTrouble();
});
startTheme();
startTokens();
showView();
