// Drives Tailwind 4. `prepare` needs only the stylesheet, so it can run before the classes are known.
import { loader } from "./commonjs.js";

/**
 * @typedef {{ css: string, sheets: Record<string, string>, modules: import("./commonjs.js").Sources }} Request
 * @typedef {{ build(candidates: string[]): string }} Compiler
 */

/** @param {(css: string, options: object) => Promise<Compiler>} compile */
export function drive(compile) {
  /** @type {Compiler} */
  let compiler;
  return {
    /** @param {Request} request */
    async prepare({ css, sheets, modules }) {
      const load = loader(modules);
      compiler = await compile(css, {
        loadModule: async (/** @type {string} */ path) => ({ path, base: "", module: load(path) }),
        async loadStylesheet(/** @type {string} */ path) {
          if (!Object.hasOwn(sheets, path)) throw new Error(`there is no stylesheet \`${path}\``);
          return { path, base: "", content: sheets[path] };
        },
      });
      return "";
    },

    /** @param {string[]} candidates */
    build: async (candidates) => compiler.build(candidates),
  };
}
