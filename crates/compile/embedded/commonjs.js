// Runs config files and plugins as CommonJS modules. The project seems to lie at `/`, and no file can be read.

/** @typedef {Record<string, { code: string, links: Record<string, string> }>} Sources */

/** @param {string[]} parts */
function join(...parts) {
  /** @type {string[]} */
  const kept = [];
  for (const part of parts.join("/").split("/")) {
    if (part === "..") kept.pop();
    else if (part !== "." && part !== "") kept.push(part);
  }
  return (parts[0]?.startsWith("/") ? "/" : "") + kept.join("/");
}

const path = {
  sep: "/",
  join,
  /** @param {string[]} parts */
  resolve: (...parts) => parts.reduce((from, part) => join(part.startsWith("/") ? "/" : from, part), "/"),
  /** @param {string} file */
  dirname: (file) => join(file, ".."),
  /** @param {string} file */
  basename: (file) => file.split("/").pop(),
  /** @param {string} file */
  isAbsolute: (file) => file.startsWith("/"),
};

class FileUrl {
  /**
   * @param {string} address
   * @param {string | FileUrl} [base]
   */
  constructor(address, base = "/") {
    this.pathname = path.resolve(path.dirname(toPath(base)), toPath(address));
  }

  toString() {
    return `file://${this.pathname}`;
  }
}

/** @param {string | FileUrl} address */
const toPath = (address) => String(address).replace("file://", "");

/**
 * Files that a library reads from its own package, by name.
 * @type {Map<string | undefined, string>}
 */
export const packagedFiles = new Map();

/** @param {string} file */
function readFileSync(file) {
  const content = packagedFiles.get(path.basename(file));
  if (content === undefined) throw new Error(`it reads ${file}, but config files run with no access to files`);
  return content;
}

/** @type {Record<string, unknown>} */
const builtIn = {
  path,
  url: { fileURLToPath: toPath, URL: FileUrl },
  fs: { readFileSync, existsSync: () => false },
  "fs/promises": { readFile: async (/** @type {string} */ file) => readFileSync(file) },
  process: { env: { NODE_ENV: "production" }, argv: [], versions: {}, cwd: () => "/" },
  crypto: {},
  os: {},
  util: {},
};

/** @param {string} name */
function unavailable(name) {
  throw new Error(`it needs "${name}", which is not among the app's files or packages`);
}

/** @param {string} name */
const findBuiltIn = (name) => builtIn[name.replace(/^node:/, "")];

Object.assign(globalThis, {
  URL: FileUrl,
  process: builtIn.process,
  __dirname: "/",
  require: (/** @type {string} */ name) => findBuiltIn(name) ?? unavailable(name),
});

/**
 * Makes a function that gives the default export of any of `sources`.
 * @param {Sources} sources
 * @param {(name: string) => unknown} [standIn] Supplies the modules that `sources` lacks.
 * @returns {(key: string) => any}
 */
export function loader(sources, standIn = unavailable) {
  /** @type {Map<string, { exports: any }>} */
  const loaded = new Map();

  /** @param {string} key */
  function load(key) {
    const source = sources[key];
    if (!source) return findBuiltIn(key) ?? standIn(key);
    let module = loaded.get(key);
    if (!module) {
      loaded.set(key, (module = { exports: {} }));
      const require = (/** @type {string} */ name) => load(source.links[name] ?? name);
      const run = new Function("module", "exports", "require", "__dirname", source.code);
      run(module, module.exports, require, path.resolve(key, ".."));
    }
    return module.exports;
  }

  return (key) => {
    const exports = load(key);
    return exports?.default ?? exports;
  };
}
