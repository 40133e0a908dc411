import { useRef, useState } from "react";
import { toast } from "sonner";
import { announceSave, reloadLists } from "@/integrations/supabase/live";
import { explain, words } from "@/integrations/supabase/words";

interface Answer {
  error: unknown;
  count?: number | null;
}

export interface Saver {
  /** Gives the answer once the write has gone through and the lists show it. Otherwise it says why not, and gives undefined. */
  save: <T extends Answer>(write: () => PromiseLike<T>, success?: string) => Promise<T | undefined>;
  busy: boolean;
}

export function useSave(): Saver {
  const [underWay, setUnderWay] = useState(0);
  const pressed = useRef(new Set<unknown>()).current;

  const save: Saver["save"] = async (write, success) => {
    // A second press of one control, while its write is under way, is a double click.
    const control = ["click", "submit"].includes(window.event?.type ?? "") ? window.event?.target : {};
    if (pressed.has(control)) return undefined;
    pressed.add(control);
    setUnderWay((count) => count + 1);
    try {
      const answer = await withCount(write());
      const problem = answer.error ? explain(answer.error) : answer.count === 0 && words.notAllowed;
      if (problem) {
        toast.error(problem);
        // A refusal often means that the page is out of date.
        void reloadLists();
        return undefined;
      }
      announceSave();
      await reloadLists();
      if (success) toast.success(success);
      return answer;
    } finally {
      pressed.delete(control);
      setUnderWay((count) => count - 1);
    }
  };
  return { save, busy: underWay > 0 };
}

/** Row-level security refuses an update or a delete with no error, so only the count of rows shows it. */
function withCount<T extends object>(request: T): T {
  const { method, headers }: { method?: string; headers?: Headers } = request;
  if (method === "PATCH" || method === "DELETE") headers?.append("Prefer", "count=exact");
  return request;
}
