// What the driver gives these scripts.

declare const __vibeproof: {
  elements(scope?: Element): Element[];
  text(root?: Element): string;
  isVisible(element: Element): boolean;
  isDisabled(element: Element): boolean;
  coverOf(element: Element): Element | null;
  targetOf(element: Element): object;
  find(target: object): Element[];
  clockReading(): number;
};
