// What the studio and the bridge say to each other.

/** An element's own text, and where it stands in the app's viewport. */
export interface ShownText {
  text: string;
  left: number;
  top: number;
  width: number;
  height: number;
  fontSize: number;
}

export type FromApp =
  | { type: "started"; storageWasEmpty: boolean }
  | { type: "storage"; entries: Record<string, string>; asked?: boolean }
  | { type: "error"; message: string; stack: string }
  | { type: "blocked"; origin: string }
  | { type: "link"; url: string }
  | { type: "picked"; source: string; tag: string; text: string; shown: ShownText | null }
  | { type: "pick-cancelled" };

export type ToApp =
  | { type: "pick"; on: boolean }
  | { type: "read-storage" }
  | { type: "erase-storage" }
  | { type: "write-storage"; entries: Record<string, string> };
