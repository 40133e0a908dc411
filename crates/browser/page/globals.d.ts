// What the driver puts around these scripts, and the shapes that cross between them and Rust.

interface FakeClock {
  now: number;
  next(): number;
  tick(ms: number): number;
  setSystemTime(now: number): void;
  setTimeout(run: () => void, ms: number): number;
  clearTimeout(id: number): void;
}

/** Each library is evaluated when it is first needed. */
declare function loadFakeTimers(): { install(options: object): FakeClock };
declare function loadAccessibleNames(): {
  getRole(element: Element): string | null;
  computeAccessibleName(element: Element, options: object): string;
};

interface Target {
  role?: string | null;
  name?: string | null;
  css?: string | null;
  has?: string | null;
  within?: Target | null;
  nth?: number | null;
  /** Set by `fill` and `select`. */
  isField?: boolean;
}

interface Coordinates {
  x: number;
  y: number;
}

interface Box extends Coordinates {
  width: number;
  height: number;
}

/** An element, for a message. The driver shortens the texts, after taking secrets out of them. */
interface Description {
  kind: string;
  name: string;
  /** The text of the row or list item around it. */
  context: string;
}

interface Miss {
  miss:
    "missing" | "ambiguous" | "moving" | "disabled" | "read_only" | "covered" | "off_screen" | "unsuitable" | "inert";
  elements?: Description[];
  count?: number;
  detail?: string;
}

interface Start {
  now: number;
  seed: number | null;
  seedCrypto: boolean;
  holdWrites: boolean;
  sendTime: boolean;
}
