// Reads the import aliases out of a Vite config. Its plugins are not run.
import { loader } from "./commonjs.js";

/**
 * Stands in for any plugin or helper: it can be called, and has every property.
 * @type {any}
 */
const inert = new Proxy(function () {}, {
  get: (target, name) => (name === Symbol.toPrimitive ? () => "" : name === "then" ? undefined : inert),
  // esbuild wraps a module in an object that has the module's prototype.
  getPrototypeOf: () => inert,
  apply: () => inert,
});

const vite = { defineConfig: (/** @type {unknown} */ config) => config, loadEnv: () => ({}) };
Object.setPrototypeOf(vite, inert);

/** @param {{ config: string, modules: import("./commonjs.js").Sources }} request */
export async function aliases({ config, modules }) {
  const written = loader(modules, (name) => (name === "vite" || name === "vitest/config" ? vite : inert))(config);
  const settings = await (typeof written === "function" ? written({ mode: "production", command: "build" }) : written);
  const alias = settings?.resolve?.alias ?? {};
  const pairs = Array.isArray(alias) ? alias.map((entry) => [entry.find, entry.replacement]) : Object.entries(alias);
  return JSON.stringify(pairs.filter((pair) => pair.every((part) => typeof part === "string")));
}
