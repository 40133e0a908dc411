// What the driver gives these scripts.

/** The files of `words/`, by name. */
declare const WORDS: Record<string, Record<string, string>>;

declare const __vibeproof: {
  elements(scope?: Element): Element[];
  text(root?: Element): string;
  shorten(text: string, most: number): string;
  isVisible(element: Element): boolean;
  isDisabled(element: Element): boolean;
  coverOf(element: Element): Element | null;
  targetOf(element: Element): object;
  find(target: object): Element[];
  clockReading(): number;
  reportCoverage(entry: string): void;
};
