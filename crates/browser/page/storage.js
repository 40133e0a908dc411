// Reads and restores what the page has stored, and resets the storage of a tab that is to be reused.
import { report } from "./effects.js";
import { wrap } from "./outside.js";

/**
 * @typedef {{ name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean }} Index
 * @typedef {{ name: string, keyPath: string | string[] | null, autoIncrement: boolean, indexes: Index[], records: [IDBValidKey, unknown][] }} Store
 * @typedef {{ name: string, version: number, stores: Store[] }} Database
 * @typedef {{ local: Record<string, string>, session: Record<string, string>, databases: Database[] }} Stored
 */

let wasReset = false;
let usedDatabases = false;

/** After a reset, unload handlers must not run: what they store would reach the next page. */
export function prepareStorageReset() {
  for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange", "blur", "storage"])
    addEventListener(type, (event) => wasReset && event.stopImmediatePropagation(), true);
  /** @type {[any, string][]} */
  const openers = [
    [IDBFactory.prototype, "open"],
    [window.CacheStorage?.prototype, "open"],
    [window.StorageManager?.prototype, "getDirectory"],
  ];
  for (const [owner, name] of openers)
    wrap(owner, name, (call) => {
      if (!usedDatabases) report({ effect: "database_opened" });
      usedDatabases = true;
      return call();
    });
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const answerTo = (request) =>
  new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });

/** @param {string} name @returns {Promise<Database>} */
async function readDatabase(name) {
  const database = await answerTo(indexedDB.open(name));
  const stores = [...database.objectStoreNames].map(async (storeName) => {
    const store = database.transaction(storeName).objectStore(storeName);
    const indexes = [...store.indexNames]
      .map((index) => store.index(index))
      .map((index) => ({
        name: index.name,
        keyPath: index.keyPath,
        unique: index.unique,
        multiEntry: index.multiEntry,
      }));
    const [keys, values] = await Promise.all([answerTo(store.getAllKeys()), answerTo(store.getAll())]);
    /** @type {[IDBValidKey, unknown][]} */
    const records = keys.map((key, at) => [key, values[at]]);
    return { name: storeName, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
  });
  const read = { name, version: database.version, stores: await Promise.all(stores) };
  database.close();
  return JSON.parse(JSON.stringify(read, (_, value) => (typeof value === "bigint" ? String(value) : value)));
}

/** @param {Database} saved */
async function writeDatabase({ name, version, stores }) {
  const request = indexedDB.open(name, version);
  request.addEventListener("upgradeneeded", () => {
    for (const { name: storeName, keyPath, autoIncrement, indexes, records } of stores) {
      const store = request.result.createObjectStore(storeName, { keyPath, autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
      for (const [key, value] of records) store.put(value, keyPath === null ? key : undefined);
    }
  });
  (await answerTo(request)).close();
}

/** @param {boolean} withDatabases @returns {Promise<Stored>} */
export async function readStorage(withDatabases) {
  const listed = withDatabases ? await indexedDB.databases() : [];
  const databases = await Promise.all(listed.map(({ name }) => readDatabase(name ?? "")));
  return { local: { ...localStorage }, session: { ...sessionStorage }, databases };
}

/**
 * Leaves the origin's storage as given, and this document unable to change it.
 * @param {Stored} stored
 */
export async function resetStorage({ local, session, databases }) {
  wasReset = true;
  /** @type {[Storage, Record<string, string>][]} */
  const areas = [
    [localStorage, local],
    [sessionStorage, session],
  ];
  for (const [area, entries] of areas) {
    area.clear();
    for (const [key, value] of Object.entries(entries)) area.setItem(key, value);
  }
  for (const name of ["setItem", "removeItem", "clear"]) wrap(Storage.prototype, name, () => {});
  window.name = "";
  // Opening the same address again would count as a reload, which keeps the scroll position and `history.state`.
  History.prototype.replaceState.call(history, null, "", `${location.origin}/?vibeproof-retired`);
  await Promise.all(databases.map(writeDatabase));
}
