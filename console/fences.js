// The places in the knowledge base, as lines to draw.
import { sparql } from "./api.js";

/** @typedef {{name: string, frame: string, lines: number[][][], isArea: boolean}} Fence */

export const FENCES_MAX = 5000;

const QUERY = `PREFIX geo: <http://www.opengis.net/ont/geosparql#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
SELECT ?place ?wkt (MIN(?label) AS ?name) ?frame {
  GRAPH ?graph { ?place (geo:hasGeometry|geo:hasDefaultGeometry)/geo:asWKT ?wkt }
  FILTER (!STRSTARTS(STR(?graph), "urn:weir:stream:"))
  OPTIONAL { ?place rdfs:label ?label } OPTIONAL { ?place <urn:weir:frame> ?frame }
} GROUP BY ?place ?wkt ?frame LIMIT ${FENCES_MAX}`;

/** Each innermost bracket of WKT is a point, a line or a ring. @param {string} wkt */
function linesOf(wkt) {
  const isLatitudeFirst = /^\s*<[^>]*\/4326>/.test(wkt);
  const lines = [...wkt.matchAll(/\(([^()]+)\)/g)].map(([, list]) =>
    list.split(",").map((pair) => {
      const [a, b] = pair.trim().split(/\s+/).map(Number);
      return isLatitudeFirst ? [b, a] : [a, b];
    }),
  );
  const sound = lines.filter((line) => line.every((point) => point.every(Number.isFinite)));
  return /MULTIPOINT/i.test(wkt) ? sound.flat().map((point) => [point]) : sound;
}

/** @param {AbortSignal} signal @returns {Promise<Fence[]>} */
export async function getFences(signal) {
  const { results } = await (await sparql(QUERY, signal)).json();
  return results.bindings.map((/** @type {import("./api.js").Fields} */ { place, wkt, name, frame }) => ({
    name: (name ?? place).value,
    frame: frame?.value ?? "",
    lines: linesOf(wkt.value),
    isArea: /POLYGON/i.test(wkt.value),
  }));
}
