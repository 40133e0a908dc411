// What libraries expect of any JavaScript host, and QuickJS lacks. None of it reaches outside the engine.

/** @type {Record<string, unknown>} */
const host = globalThis;
const ignore = () => {};

host.console = new Proxy({}, { get: () => ignore });
host.global = host.self = globalThis;

/**
 * @param {unknown} value
 * @returns {unknown}
 */
function clone(value) {
  if (Array.isArray(value)) return value.map(clone);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, clone(part)]));
}
host.structuredClone ??= clone;

host.Intl ??= {
  ListFormat: class {
    /** @param {string[]} items */
    format(items) {
      return items.join(", ");
    }
  },
};
