import { useSyncExternalStore, type Dispatch, type SetStateAction } from "react";

export interface Stored<T> {
  get: () => T;
  set: Dispatch<SetStateAction<T>>;
  subscribe: (onChange: () => void) => () => void;
  /** The value, in a component. */
  use: () => T;
}

// oxlint-disable-next-line no-explicit-any -- a test of unknown data reads its fields
type IsValid = (value: any) => unknown;

const stores = new Map<string, unknown>();

/** A value that is kept in localStorage, and is the same in every component and tab. */
export function stored<T>(key: string, initial: T | (() => T), isValid: IsValid = () => true): Stored<T> {
  if (!stores.has(key)) stores.set(key, open(key, initial instanceof Function ? initial() : initial, isValid));
  return stores.get(key) as Stored<T>;
}

/** `useState`, on top of {@link stored}. */
export function useStored<T>(key: string, initial: T | (() => T), isValid?: IsValid): [T, Stored<T>["set"]] {
  const store = stored(key, initial, isValid);
  return [store.use(), store.set];
}

function open<T>(key: string, initial: T, isValid: IsValid): Stored<T> {
  const listeners = new Set<() => void>();
  let [value, text] = [initial, null as string | null];

  /** Takes in what another tab has written, so that the next change starts from there. */
  function refresh(): void {
    const latest = attempt(() => localStorage.getItem(key)) ?? null;
    if (latest === text) return;
    [value, text] = [initial, latest];
    if (latest === null) return;
    const read = attempt(() => [JSON.parse(latest) as T].filter((it) => isValid(it)));
    if (read?.length) value = read[0];
    else setAside(key, latest);
  }

  const notify = (): void => listeners.forEach((listener) => listener());
  const get = (): T => value;
  const subscribe: Stored<T>["subscribe"] = (onChange) => {
    listeners.add(onChange);
    return () => void listeners.delete(onChange);
  };
  const set: Stored<T>["set"] = (next) => {
    refresh();
    value = next instanceof Function ? next(value) : next;
    const latest = JSON.stringify(value);
    if (write(key, latest)) text = latest;
    notify();
  };

  refresh();
  addEventListener("storage", () => {
    refresh();
    notify();
  });
  return { get, set, subscribe, use: () => useSyncExternalStore(subscribe, get) };
}

/** The next change would overwrite it, and another version may know how to read it. Earlier such copies stay. */
function setAside(key: string, text: string): void {
  for (let number = 1; ; number++) {
    const place = `${key}.unreadable${number > 1 ? number : ""}`;
    if ((attempt(() => localStorage.getItem(place)) ?? text) === text) return void write(place, text);
  }
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const warnings = new Map<string, HTMLElement>();

/** Storage may be full or forbidden. The app goes on, and the person is told until a write succeeds. */
function write(key: string, text: string): boolean {
  const saved = attempt(() => (localStorage.setItem(key, text), true)) ?? false;
  warnings.get(key)?.remove();
  if (saved) return true;
  const warning = document.createElement("p");
  warning.role = "alert";
  warning.textContent = "Changes are not being saved: this browser's storage is full or switched off.";
  warning.className = "fixed inset-x-0 top-0 z-50 bg-destructive p-2 text-center text-sm text-destructive-foreground";
  warnings.set(key, document.body.appendChild(warning));
  return false;
}
