// Calls to the broker. The answers are described in api/openapi.yaml.

/** @typedef {Record<string, any>} Fields */
/** @typedef {{method?: string, body?: string, headers?: Record<string, string>, signal?: AbortSignal}} Options */

export class Problem extends Error {
  /** @param {Fields} fields */
  constructor({ status, detail, line, column }) {
    super(line ? `Line ${line}, column ${column}: ${detail}` : detail);
    /** @type {{status?: number, line?: number, column?: number}} */
    this.fields = { status, line, column };
  }
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof Problem && error.fields.status === status;

/** A tag for templates, which encodes their values. @param {TemplateStringsArray} parts @param {(string | number)[]} values */
export function path(parts, ...values) {
  const route = String.raw(parts, ...values.map(encodeURIComponent));
  if (/\/\.\.?(\/|$)/.test(route.split("?")[0]))
    throw new Problem({ detail: "A browser cannot ask about . or .. in a path. Use the command line." });
  return route;
}

let clockLead = 0;

/** The broker's clock, to a second or so, in milliseconds. */
export const brokerNow = () => Date.now() + clockLead;

/** Fails with a Problem. A 401 also fires `unauthorized` on the window. @param {string} route @param {Options} [options] */
export async function call(route, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(route, { ...options, headers, cache: "no-store" }).catch((error) => {
    throw options.signal?.aborted ? error : new Problem({ detail: "The broker does not answer." });
  });
  const lead = Date.parse(response.headers.get("Date") ?? "") - Date.now();
  clockLead = Math.abs(lead) > 2000 ? lead : 0;
  if (response.ok) return response;
  const fields = await response.json().catch(() => ({ detail: response.statusText }));
  const problem = new Problem({ ...fields, status: response.status });
  if (response.status === 401) dispatchEvent(new CustomEvent("unauthorized"));
  throw problem;
}

/** For showing: where the browser can, numbers under `data` keep their spelling, as a long tag must. @param {string} text @returns {any} */
export function parseExactly(text) {
  const { rawJSON } = /** @type {any} */ (JSON);
  /** @type {(name: string, value: unknown, context?: {source: string}) => unknown} */
  const keep = (name, value, context) =>
    typeof value === "number" && context && name !== "distance" && `${value}` !== context.source
      ? rawJSON(context.source)
      : value;
  return JSON.parse(text, rawJSON && keep);
}

/** @param {string} route @param {Options} [options] @returns {Promise<Fields>} */
export async function getJson(route, options) {
  return parseExactly(await (await call(route, options)).text());
}

/** @param {string} route @param {AbortSignal} signal @returns {Promise<{items: Fields[], total: number}>} */
export async function getLines(route, signal) {
  const response = await call(route, { signal });
  const lines = (await response.text()).split("\n").filter(Boolean);
  return {
    items: lines.map((line) => JSON.parse(line)),
    total: Number(response.headers.get("Weir-Total") ?? lines.length),
  };
}

/** @param {string} text @param {AbortSignal} signal @param {Record<string, string>} [fields] */
export function sparql(text, signal, fields = {}) {
  const headers = {
    "Content-Type": "application/x-www-form-urlencoded",
    Accept: "application/sparql-results+json, text/turtle",
  };
  return call("sparql", {
    method: "POST",
    headers,
    body: `${new URLSearchParams({ query: text, ...fields })}`,
    signal,
  });
}

/**
 * The broker's status. A token that may not have it gets what it may read, without counters.
 * @param {AbortSignal} signal @returns {Promise<Fields & {streams: Fields[]}>}
 */
export async function getStatus(signal) {
  try {
    return await (await call("status", { signal })).json();
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  const streams = [];
  for (const kind of ["stream", "reasoner", "subscription"]) {
    for (const { name, from = [], to } of (await getLines(`${kind}s`, signal)).items) {
      streams.push({ name, kind, from: [from].flat(), to });
    }
  }
  return { streams, sources: [], sinks: [], peers: [], isPartial: true };
}

/** @param {number} milliseconds @param {AbortSignal} signal @returns {Promise<void>} */
function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal.addEventListener("abort", wake);
  });
}

/**
 * Repeats a step while the page can be seen, and less often if it is slow, to spare the broker.
 * After each it fires `trouble` on the window, with the error or without.
 * @param {number} period @param {AbortSignal} signal @param {() => Promise<void>} step
 */
export async function poll(period, signal, step) {
  while (!signal.aborted) {
    const start = performance.now();
    const error = document.hidden ? undefined : await step().catch((failure) => failure);
    if (signal.aborted) return;
    dispatchEvent(new CustomEvent("trouble", { detail: { error, step } }));
    const taken = performance.now() - start;
    await sleep(error ? 2000 : Math.max(period - taken, Math.min(3 * taken, 30000)), signal);
  }
}

/**
 * Follows a stream, and goes on from its place after a break. EventSource cannot send a token.
 * @param {string} stream @param {string} after A cursor, `now`, or empty for the start.
 * @param {AbortSignal} signal @param {(line: string) => void} take @param {(error?: Error) => void} tell
 */
export async function follow(stream, after, signal, take, tell) {
  const headers = { Accept: "text/event-stream" };
  while (!signal.aborted) {
    try {
      const response = await call(path`streams/${stream}/events` + (after && path`?after=${after}`), {
        headers,
        signal,
      });
      const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
      tell();
      for (let rest = "", piece; !(piece = await reader.read()).done;) {
        const messages = (rest + piece.value).split("\n\n");
        rest = messages.pop() ?? "";
        for (const message of messages) {
          const lines = message.split("\n");
          /** @param {string} name */
          const field = (name) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
          const data = field("data");
          if (data && field("event") === "problem") throw new Problem(JSON.parse(data));
          if (data) take(data);
          after = field("id") ?? after;
        }
      }
    } catch (error) {
      if (!signal.aborted) tell(error instanceof Problem ? error : new Error("The connection has broken."));
      if (hasStatus(error, 410)) after = "now";
    }
    await sleep(2000, signal);
  }
}
