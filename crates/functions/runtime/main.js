// Gives a function the part of Deno's and the web's API that it needs, and calls it once.
import { host, toBinary, toBytes } from "host.js";
import { Headers, Request, Response, fetch, forHost, requestFrom } from "http.js";
import { URL, URLSearchParams } from "url.js";

/** @typedef {(request: Request) => Response | Promise<Response>} Handler */

/** @type {Map<number, { due: number, run: () => void }>} */
const timers = new Map();
let lastTimer = 0;

/** False if there is none. */
export function runNextTimer() {
  const [next] = [...timers].toSorted(([, one], [, other]) => one.due - other.due);
  if (!next) return false;
  timers.delete(next[0]);
  host("sleep", Math.max(0, next[1].due - Date.now()));
  next[1].run();
  return true;
}

/** @param {string | { name: string }} algorithm @param {string} expected */
function requireAlgorithm(algorithm, expected) {
  const name = typeof algorithm === "string" ? algorithm : algorithm.name;
  if (name.toUpperCase() !== expected) throw new TypeError(`only ${expected} is supported here, and not ${name}`);
}

const subtle = {
  /** @param {string} algorithm @param {BufferSource} data */
  digest: async (algorithm, data) => (requireAlgorithm(algorithm, "SHA-256"), toBytes(host("sha256", toBinary(data))).buffer),
  /** @param {string} _format @param {BufferSource} key @param {{ name: string, hash: string }} algorithm */
  async importKey(_format, key, algorithm) {
    requireAlgorithm(algorithm, "HMAC");
    requireAlgorithm(algorithm.hash, "SHA-256");
    return toBinary(key);
  },
  /** @param {unknown} _algorithm @param {string} key @param {BufferSource} data */
  sign: async (_algorithm, key, data) => toBytes(host("hmac", [key, toBinary(data)])).buffer,
};

/** @param {ArrayBufferView} array */
function getRandomValues(array) {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  for (let at = 0; at < bytes.length; at += 12) bytes.set(toBytes(host("sha256", host("uuid"))).subarray(0, Math.min(12, bytes.length - at)), at);
  return array;
}

/** A request ends with its call's time, so a signal has nothing to stop. */
const signal = { aborted: false, addEventListener() {}, removeEventListener() {} };

/** Some libraries ask whether a value is of these kinds. @param {string} name */
const unsupported = (name) =>
  function () {
    throw new TypeError(`${name} is not supported in a function`);
  };

Object.assign(globalThis, {
  self: globalThis,
  Headers,
  Request,
  Response,
  URL,
  URLSearchParams,
  fetch,
  ...Object.fromEntries(["Blob", "FormData", "ReadableStream", "WebSocket"].map((name) => [name, unsupported(name)])),
  // What is printed is not kept, since it often holds people's data.
  console: new Proxy({}, { get: () => () => {} }),
  crypto: { randomUUID: () => host("uuid"), getRandomValues, subtle },
  btoa: (/** @type {string} */ binary) => host("toBase64", String(binary)),
  atob: (/** @type {string} */ text) => host("fromBase64", text),
  TextEncoder: class {
    encode = (text = "") => toBytes(toBinary(text));
  },
  TextDecoder: class {
    decode = (/** @type {BufferSource} */ bytes) => host("toText", toBinary(bytes));
  },
  AbortSignal: { timeout: () => signal },
  AbortController: class {
    signal = signal;
    abort() {}
  },
  /** @param {() => void} run */
  setTimeout: (run, delay = 0) => (timers.set(++lastTimer, { due: Date.now() + delay, run }), lastTimer),
  clearTimeout: (/** @type {number} */ id) => timers.delete(id),
  // A call ends with its answer, before anything would repeat.
  setInterval: () => 0,
  clearInterval() {},
});

/** @param {string} entry @param {{ request: Parameters<typeof requestFrom>[0], variables: Record<string, string>, isCheck: boolean }} input */
export async function answer(entry, { request, variables, isCheck }) {
  /** @type {Handler[]} */
  const served = [];
  const get = (/** @type {string} */ name) => variables[name] ?? (isCheck ? `stand-in-${name}` : undefined);
  const serve = (/** @type {unknown[]} */ ...given) => served.push(/** @type {Handler} */ (given.find((it) => typeof it === "function")));
  Object.assign(globalThis, { Deno: { serve, env: { get } } });
  const exported = (await import(entry)).default;
  const handler = served[0] ?? exported?.fetch;
  if (!handler) throw new TypeError("the function must call Deno.serve with its handler");
  const response = await handler(requestFrom(request));
  if (!(response instanceof Response)) throw new TypeError("the handler must return a Response");
  return JSON.stringify(forHost(response));
}
