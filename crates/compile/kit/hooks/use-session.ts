import type { User } from "@supabase/supabase-js";
import { useSyncExternalStore } from "react";
import { supabase } from "@/integrations/supabase/client";

export interface Session {
  /** Null for a visitor. */
  user: User | null;
  /** True until it is known who is here. */
  loading: boolean;
}

let session: Session = { user: null, loading: true };
const listeners = new Set<() => void>();

supabase.auth.onAuthStateChange((_, next) => {
  session = { user: next?.user ?? null, loading: false };
  listeners.forEach((listener) => listener());
});

function subscribe(onChange: () => void): () => void {
  listeners.add(onChange);
  return () => void listeners.delete(onChange);
}

export function useSession(): Session {
  return useSyncExternalStore(subscribe, () => session);
}
