// Drives a project's own Tailwind 3, past the part of it that watches files.
import { loader, packagedFiles } from "./commonjs.js";

/** @typedef {{ css: string, config: string | null, modules: import("./commonjs.js").Sources }} Request */

/**
 * @param {{
 *   postcss: (plugins: unknown[]) => { process(css: string, options: object): Promise<{ css: string }> },
 *   processFeatures: (setUp: (tools: any) => () => unknown) => unknown,
 *   resolveConfig: (config: object) => unknown,
 *   preflight: string,
 * }} tailwind
 */
export function drive({ postcss, processFeatures, resolveConfig, preflight }) {
  packagedFiles.set("preflight.css", preflight);
  let css = "";
  /** @type {unknown} */
  let config;
  return {
    /** @param {Request} request */
    async prepare(request) {
      css = request.css;
      const written = request.config ? loader(request.modules)(request.config) : {};
      // The classes come from the syntax tree, one to a line, so there is nothing to search or extract.
      config = resolveConfig({ ...written, content: { files: [], extract: (/** @type {string} */ line) => [line] } });
      return "";
    },

    /** @param {string[]} candidates */
    async build(candidates) {
      const content = [{ content: candidates.join("\n"), extension: "html" }];
      const plugin = processFeatures((tools) => () => tools.createContext(config, content));
      return (await postcss([plugin]).process(css, { from: undefined, map: false })).css;
    },
  };
}
