// What the studio and the bridge say to each other.

export type FromApp =
  | { type: "started"; storageWasEmpty: boolean }
  | { type: "storage"; entries: Record<string, string>; asked?: boolean }
  | { type: "error"; message: string; stack: string }
  | { type: "blocked"; origin: string }
  | { type: "link"; url: string }
  | { type: "picked"; source: string; tag: string; text: string }
  | { type: "pick-cancelled" };

export type ToApp =
  | { type: "pick"; on: boolean }
  | { type: "read-storage" }
  | { type: "erase-storage" }
  | { type: "write-storage"; entries: Record<string, string> };
