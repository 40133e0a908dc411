// Reads a project's settings out of its Vite config. Of its plugins, only the `resolveId` of its own ones is run,
// and Replit's theme plugin.
import { loader, packagedFiles } from "./commonjs.js";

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

// Takes the place of `await import`, which CommonJS cannot have at its top level.
const importNothing = () => new Proxy({}, { get: () => inert, getPrototypeOf: () => inert });
Object.assign(globalThis, { importNothing });

/** @param {any} plugin @param {string} specifier @returns {Promise<unknown>} */
async function resolveWith(plugin, specifier) {
  try {
    const found = await (plugin.resolveId?.handler ?? plugin.resolveId)?.call(inert, specifier, "/index.html", {});
    return found?.id ?? found;
  } catch {
    // The import is then diagnosed as one that names nothing.
    return null;
  }
}

/** Empty if the plugin cannot read the file. @param {any} plugin @returns {Promise<string | null>} */
async function themeOf(plugin) {
  if (!plugin) return null;
  await plugin.buildStart.call(inert);
  return plugin.transformIndexHtml("")?.tags[0].children ?? "";
}

/**
 * @param {{ config: string, modules: import("./commonjs.js").Sources, specifiers: string[], variables: object, theme: string | null }} request
 * `specifiers` are those that the app's source imports, apart from relative ones.
 */
export async function settings({ config, modules, specifiers, variables, theme }) {
  packagedFiles.set("theme.json", theme ?? "");
  const vite = { defineConfig: (/** @type {unknown} */ given) => given, loadEnv: () => variables };
  Object.setPrototypeOf(vite, inert);
  const written = loader(modules, (name) => (name === "vite" || name === "vitest/config" ? vite : inert))(config);
  const all = await (typeof written === "function" ? written({ mode: "production", command: "build" }) : written);
  const alias = all?.resolve?.alias ?? {};
  const aliases = Array.isArray(alias) ? alias.map((entry) => [entry.find, entry.replacement]) : Object.entries(alias);
  const plugins = [all?.plugins ?? []].flat(4).filter((plugin) => plugin && plugin !== inert);
  const exact = await Promise.all(
    specifiers.map(async (specifier) => {
      const pattern = aliases.find(([find]) => find instanceof RegExp && find.test(specifier));
      const resolved = await Promise.all(plugins.map((plugin) => resolveWith(plugin, specifier)));
      return [specifier, pattern ? specifier.replace(pattern[0], pattern[1]) : resolved.find((path) => typeof path === "string" && path.startsWith("/"))];
    }),
  );
  const code = (/** @type {unknown} */ value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? "undefined"));
  return JSON.stringify({
    aliases: [...exact, ...aliases].filter((pair) => pair.every((part) => typeof part === "string")),
    define: Object.fromEntries(Object.entries(all?.define ?? {}).map(([name, value]) => [name, code(value)])),
    theme: await themeOf(plugins.find((plugin) => plugin.name === "vite-plugin-theme")),
    base: typeof all?.base === "string" ? all.base : "",
  });
}
