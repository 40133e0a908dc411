// Headers, Request, Response and fetch. A body is whole, and never a stream.
import { host, toBinary, toBytes } from "host.js";
import { Pairs, URL, URLSearchParams } from "url.js";

/** @typedef {{ method?: string, status?: number, headers?: ConstructorParameters<typeof Pairs>[0], body?: unknown, redirect?: string }} Options */

const MOST_REDIRECTS = 5;

export class Headers extends Pairs {
  /** @param {string} name */
  keyOf(name) {
    return String(name).toLowerCase();
  }
  /** @param {string} name */
  get(name) {
    const values = this.getAll(name);
    return values.length > 0 ? values.join(", ") : null;
  }
}

/** What one message hands to another, as in `new Response(other.body)`. */
class Body {
  /** @param {string} binary */
  constructor(binary) {
    this.binary = binary;
  }
}

class Message {
  /** @param {unknown} body @param {Options["headers"]} headers */
  constructor(body, headers) {
    this.headers = new Headers(headers);
    this.body = body instanceof Body ? body : new Body(toBinary(body ?? ""));
    if (this.headers.has("content-type")) return;
    if (body instanceof URLSearchParams) this.headers.set("content-type", "application/x-www-form-urlencoded");
    else if (typeof body === "string") this.headers.set("content-type", "text/plain;charset=UTF-8");
  }
  /** @returns {Promise<string>} */
  async text() {
    return host("toText", this.body.binary);
  }
  /** @returns {Promise<unknown>} */
  async json() {
    return JSON.parse(await this.text());
  }
  async arrayBuffer() {
    return toBytes(this.body.binary).buffer;
  }
  clone() {
    return this;
  }
}

export class Request extends Message {
  /** @param {unknown} target @param {Options} options */
  constructor(target, options = {}) {
    /** @type {Options & { url?: string }} */
    const earlier = target instanceof Request ? target : {};
    super(options.body ?? earlier.body, options.headers ?? earlier.headers);
    /** @type {string} */
    this.url = earlier.url ?? String(target);
    /** @type {string} */
    this.method = (options.method ?? earlier.method ?? "GET").toUpperCase();
  }
}

export class Response extends Message {
  statusText = "";

  /** @param {unknown} [body] @param {Options} options */
  constructor(body, { status = 200, headers } = {}) {
    super(body, headers);
    this.status = status;
    this.ok = status >= 200 && status < 300;
  }
  /** @param {unknown} value @param {Options} [options] */
  static json(value, options) {
    const response = new Response(JSON.stringify(value), options);
    response.headers.set("content-type", "application/json");
    return response;
  }
  /** @param {unknown} address */
  static redirect(address, status = 302) {
    return new Response(null, { status, headers: { location: address } });
  }
}

/** @param {{ url: string, method: string, headers: [string, string][], body: string }} sent */
export const requestFrom = ({ url, method, headers, body }) => new Request(url, { method, headers, body: new Body(body) });

/** @param {Request | Response} message */
export const forHost = (message) => ({ ...message, headers: message.headers.pairs, body: message.body.binary });

/** Only a GET follows redirects, and its headers stay behind. @param {unknown} target @param {Options} options */
export async function fetch(target, options = {}) {
  let request = new Request(target, options);
  for (let redirects = 0; ; redirects++) {
    const answer = host("fetch", forHost(request));
    const response = new Response(new Body(answer.body), answer);
    const next = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!next || request.method !== "GET" || options.redirect === "manual" || redirects === MOST_REDIRECTS) return response;
    request = new Request(new URL(next, request.url));
  }
}
