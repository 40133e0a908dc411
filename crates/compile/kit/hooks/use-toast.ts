import { useSyncExternalStore, type ReactNode } from "react";
import type { ToastProps } from "@/components/ui/toast";

const MAX_SHOWN = 3;

type Message = Omit<ToastProps, "id" | "title"> & { title?: ReactNode; description?: ReactNode; action?: ReactNode };

let toasts: (Message & { id: string })[] = [];
let count = 0;
const listeners = new Set<() => void>();

function show(next: typeof toasts) {
  toasts = next.slice(-MAX_SHOWN);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Closes one toast, or all of them. */
function dismiss(id?: string) {
  show(toasts.filter((shown) => id !== undefined && shown.id !== id));
}

/** Shows a message in the app's `Toaster`. */
export function toast(message: Message) {
  const id = String(++count);
  show([...toasts, { ...message, id }]);
  return {
    id,
    dismiss: () => dismiss(id),
    update: (changes: Message) => show(toasts.map((shown) => (shown.id === id ? { ...shown, ...changes, id } : shown))),
  };
}

export function useToast() {
  return { toasts: useSyncExternalStore(subscribe, () => toasts), toast, dismiss };
}
