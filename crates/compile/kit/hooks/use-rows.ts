import { useEffect, useEffectEvent, useState } from "react";
import { useSession } from "@/hooks/use-session";
import { reloadLists, watch } from "@/integrations/supabase/live";
import { explain } from "@/integrations/supabase/words";

export interface Rows<T> {
  /** Undefined until the first answer. It stays while a later one is awaited, or fails. */
  data: T | undefined;
  /** Why the last try failed, in words for the person. */
  error: string | undefined;
  loading: boolean;
  reload: () => void;
}

type Query = () => PromiseLike<{ data: unknown; error: unknown }> | null;

/**
 * The answer to a query, kept current. It is asked again when `key` or the person changes, when anybody saves, and when
 * a row of `tables` changes. A query that gives null has nothing to ask, and its data is null.
 */
// oxlint-disable-next-line no-explicit-any -- the client knows no schema
export function useRows<T = any>(key: unknown, query: Query, tables: string[] = []): Rows<T> {
  const { user, loading } = useSession();
  const [identity, tableList] = [JSON.stringify([key, user?.id]), JSON.stringify(tables)];
  const [answer, setAnswer] = useState<{ identity: string; data?: T; error?: string }>();
  const ask = useEffectEvent(query);

  useEffect(() => {
    if (loading) return;
    let isCurrent = true;
    const reload = oneAtATime(async () => {
      if (!isCurrent) return;
      const { data, error } = await attempt(ask);
      if (!isCurrent) return;
      if (!error) return setAnswer({ identity, data: data as T });
      setAnswer((last) => ({ identity, data: last?.identity === identity ? last.data : undefined, error: explain(error) }));
    });
    const stopWatching = watch({ tables: JSON.parse(tableList), reload });
    void reload();
    return () => {
      isCurrent = false;
      stopWatching();
    };
  }, [identity, tableList, loading]);

  // The rows of another key or person are never shown.
  const own = answer?.identity === identity ? answer : undefined;
  return { data: own?.data, error: own?.error, loading: !own, reload: () => void reloadLists() };
}

async function attempt(query: Query): Promise<{ data: unknown; error: unknown }> {
  try {
    return (await query()) ?? { data: null, error: null };
  } catch (error) {
    reportError(error);
    return { data: null, error };
  }
}

/** Calls that come while `work` is under way share one more run of it, so that answers arrive in order. */
function oneAtATime(work: () => Promise<void>): () => Promise<void> {
  let last = Promise.resolve();
  let isQueued = false;
  return () => {
    if (isQueued) return last;
    isQueued = true;
    last = last.then(() => {
      isQueued = false;
      return work();
    });
    return last;
  };
}
