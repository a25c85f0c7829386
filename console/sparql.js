// A box for queries over the knowledge and the twins.
import { getJson, sparql } from "./api.js";
import { fill, form, html, labelled, note, table } from "./dom.js";
import { counted, Outcome, warned } from "./showing.js";

/** @typedef {import("./api.js").Fields} Fields */

const [ROWS_MAX, TEXT_MAX] = [1000, 200000];

/** @param {Fields | undefined} term @param {Fields} prefixes */
function cell(term, prefixes) {
  if (!term) return "";
  if (term.type === "bnode") return `_:${term.value}`;
  if (term.type !== "uri") return html("span", { title: term.datatype ?? term["xml:lang"] }, term.value);
  const fitting = Object.entries(prefixes).filter(([, iri]) => term.value.startsWith(iri));
  const [best] = fitting.sort((a, b) => b[1].length - a[1].length);
  return html(
    "code",
    { title: term.value },
    best ? `${best[0]}:${term.value.slice(best[1].length)}` : `<${term.value}>`,
  );
}

/** @param {Response} response @param {AbortSignal} signal */
async function describeAnswer(response, signal) {
  if (!response.headers.get("Content-Type")?.includes("json")) {
    const text = await response.text();
    return [
      html("pre", {}, text.slice(0, TEXT_MAX) || "The graph is empty."),
      text.length > TEXT_MAX && note("The rest is left out."),
    ];
  }
  const { head, results, boolean } = await response.json();
  if (!results) return [html("h2", {}, boolean ? "Yes" : "No")];
  const prefixes = await getJson("prefixes", { signal });
  /** @type {[string[], Fields[]]} */
  const [names, rows] = [head.vars, results.bindings];
  return [
    html("h2", {}, `${counted(rows.length, "row")}${rows.length > ROWS_MAX ? `, of which ${ROWS_MAX} are shown` : ""}`),
    table(
      names.map((name) => [name]),
      rows
        .slice(0, ROWS_MAX)
        .map((row) => names.map((name) => cell(Object.hasOwn(row, name) ? row[name] : undefined, prefixes))),
    ),
  ];
}

/** @type {import("./main.js").View} */
export function showSparql(page, _choices, signal) {
  const text = html("textarea", { rows: 8, spellcheck: "false", "aria-label": "Query" });
  text.value = sessionStorage.getItem("query") ?? "SELECT * { ?thing ?property ?value } LIMIT 25";
  text.addEventListener("input", () => sessionStorage.setItem("query", text.value));
  const infer = html("input", { type: "checkbox" });
  const outcome = new Outcome(signal);
  const run = () =>
    outcome.show(async (signal) => {
      const response = await sparql(text.value, signal, { infer: `${infer.checked}` });
      const warning = response.headers.get("Weir-Warning");
      return [...warned(warning ? [warning] : []), ...(await describeAnswer(response, signal))];
    }, text);
  const hint = html(
    "span",
    { class: "muted" },
    "Ctrl+Enter runs it. The config's prefixes need no declaration. It makes no updates.",
  );
  const bar = html(
    "div",
    { class: "bar" },
    html("button", { class: "primary" }, "Run"),
    labelled("Use the axioms", infer),
    hint,
  );
  fill(page, html("h1", {}, "SPARQL"), html("section", {}, form(run, {}, text, bar)), outcome.element);
}
