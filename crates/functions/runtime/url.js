// URL and URLSearchParams. Rust parses the addresses.
import { host } from "host.js";

/** @param {string} text */
const encode = (text) => encodeURIComponent(text.toWellFormed()).replaceAll("%20", "+");
/** @param {string} text @returns {string} */
const decode = (text) => text.replaceAll("+", " ").replace(/(%[0-9a-f]{2})+/gi, (bytes) => host("toText", unescape(bytes)));

/** Names with values, in order. */
export class Pairs {
  /** @type {[string, string][]} */
  pairs = [];
  /** Called after each change. */
  onChange = () => {};

  /** @param {Iterable<[string, unknown]> | Record<string, unknown> | null} [given] */
  constructor(given) {
    const pairs = given && Symbol.iterator in given ? given : Object.entries(given ?? {});
    for (const [name, value] of pairs) this.append(name, value);
  }
  /** The name as it is kept. @param {string} name */
  keyOf(name) {
    return String(name);
  }
  /** @param {string} name @param {unknown} value */
  append(name, value) {
    this.pairs.push([this.keyOf(name), String(value)]);
    this.onChange();
  }
  /** @param {string} name */
  delete(name) {
    this.pairs = this.pairs.filter(([key]) => key !== this.keyOf(name));
    this.onChange();
  }
  /** @param {string} name @param {unknown} value */
  set(name, value) {
    this.delete(name);
    this.append(name, value);
  }
  /** @param {string} name */
  getAll(name) {
    return this.pairs.filter(([key]) => key === this.keyOf(name)).map(([, value]) => value);
  }
  /** @param {string} name @returns {string | null} */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }
  /** @param {string} name */
  has(name) {
    return this.get(name) !== null;
  }
  /** @param {(value: string, name: string) => void} visit */
  forEach(visit) {
    for (const [name, value] of this.pairs) visit(value, name);
  }
  entries() {
    return this.pairs.values();
  }
  keys() {
    return this.entries().map(([name]) => name);
  }
  values() {
    return this.entries().map(([, value]) => value);
  }
  [Symbol.iterator]() {
    return this.entries();
  }
}

/** @param {string} query @returns {[string, string][]} */
function parseQuery(query) {
  const parts = query.replace(/^\?/, "").split("&").filter(Boolean);
  return parts.map((part) => part.split("=")).map(([name = "", ...rest]) => [decode(name), decode(rest.join("="))]);
}

export class URLSearchParams extends Pairs {
  /** @param {string | ConstructorParameters<typeof Pairs>[0]} [given] */
  constructor(given) {
    super(typeof given === "string" ? parseQuery(given) : given);
  }
  get size() {
    return this.pairs.length;
  }
  toString() {
    return this.pairs.map((pair) => pair.map(encode).join("=")).join("&");
  }
}

export class URL {
  searchParams = new URLSearchParams();

  /** @param {unknown} address @param {unknown} [base] */
  constructor(address, base) {
    /** @type {Record<string, string>} */
    let parts = host("parseUrl", [String(address), base === undefined ? null : String(base)]);
    const readQuery = () => (this.searchParams.pairs = parseQuery(parts.search ?? ""));
    /** @param {string} name @param {unknown} value */
    const change = (name, value) => {
      parts = host("changeUrl", [parts.href, name, String(value)]);
      readQuery();
    };
    for (const name of Object.keys(parts)) {
      Object.defineProperty(this, name, { get: () => parts[name], set: change.bind(null, name) });
    }
    readQuery();
    this.searchParams.onChange = () => change("search", this.searchParams);
  }
  /** @returns {string} */
  toString() {
    return String(Reflect.get(this, "href"));
  }
  toJSON() {
    return this.toString();
  }
}
