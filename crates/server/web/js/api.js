// The studio's only way to the server: the documented HTTP API.

/** @import { Run, RunEvent } from "./types.js" */

const RECONNECT_MS = 1000;

export class ApiError extends Error {
  /** @param {string} cause @param {number} status 0 if the server did not answer */
  constructor(cause, status) {
    super(cause.charAt(0).toUpperCase() + cause.slice(1));
    this.status = status;
  }
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof ApiError && error.status === status;

/** @param {string} method @param {string} path @param {unknown} [body] */
export async function send(method, path, body) {
  const json =
    body === undefined ? {} : { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, { method, ...json }).catch(() => {
    throw new ApiError("the server does not answer. Is `vibeproof serve` still running?", 0);
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new ApiError(problem.error, response.status);
}

/** @typedef {Record<string, string | number | boolean | null>} Query A null is left out. */

/** @param {string} path @param {Query} query */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}

/** @param {string} path @param {Query} [query] @returns {Promise<any>} */
export const get = async (path, query = {}) => (await send("GET", withQuery(path, query))).json();

/** @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export async function post(path, body) {
  const response = await send("POST", path, body);
  return response.status === 200 ? response.json() : null;
}

/** @param {string} hash */
export const blobUrl = (hash) => `/api/blobs/${hash}`;

/** @param {Run} run */
export const isActive = (run) => run.state === "queued" || run.state === "running";

/**
 * Hands over a run's events until it ends, and picks up where it was after any break.
 * @param {string} run
 * @param {{ after: number, text: boolean, signal: AbortSignal, onEvent: (event: RunEvent) => void,
 *   onConnection: (connected: boolean) => void }} options
 */
export async function followRun(run, { after, text, signal, onEvent, onConnection }) {
  while (!signal.aborted) {
    const source = new EventSource(`/api/runs/${run}/events?after=${after}&text=${text}`);
    let finished = false;
    source.addEventListener("open", () => onConnection(true));
    source.addEventListener("message", ({ data }) => {
      /** @type {RunEvent} */
      const event = JSON.parse(data);
      [after, finished] = [event.seq, event.type === "finished"];
      onEvent(event);
    });
    // A browser has six connections for one host, so tabs that nobody looks at must not hold them.
    await first([source, "error"], [signal, "abort"], [document, "visibilitychange"]);
    const refused = source.readyState === EventSource.CLOSED;
    source.close();
    if (finished || signal.aborted || (refused && (await isOver(run)))) return;
    if (document.hidden) await first([signal, "abort"], [document, "visibilitychange"]);
    else {
      onConnection(false);
      await first([AbortSignal.timeout(RECONNECT_MS), "abort"]);
    }
  }
}

/** @param {string} run */
const isOver = (run) =>
  get(`runs/${run}`).then(
    (found) => !isActive(found),
    (error) => hasStatus(error, 404),
  );

/** Waits for whichever event comes first. @param {[EventTarget, string][]} events */
async function first(...events) {
  const waiting = new AbortController();
  await new Promise((resolve) => {
    for (const [target, type] of events) target.addEventListener(type, resolve, { signal: waiting.signal });
  });
  waiting.abort();
}
