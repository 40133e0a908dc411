import { useSyncExternalStore } from "react";

const narrow = matchMedia("(width < 48rem)");

function subscribe(onChange: () => void) {
  narrow.addEventListener("change", onChange);
  return () => narrow.removeEventListener("change", onChange);
}

/** Whether the window is narrower than Tailwind's `md`. */
export function useIsMobile(): boolean {
  return useSyncExternalStore(subscribe, () => narrow.matches);
}
