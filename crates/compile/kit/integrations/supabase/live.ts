// Tells the lists on a page when their rows may have changed.
import type { RealtimeChannel } from "@supabase/supabase-js";
import { supabase } from "@/integrations/supabase/client";

interface Watcher {
  tables: string[];
  reload: () => Promise<void>;
}

const watchers = new Set<Watcher>();
const channels = new Map<string, RealtimeChannel>();
/** A row that a person may not read sends them no change, though it may count in a total that they see. */
const ANY_SAVE = "any save";
let hasUnsentSave = false;

export function reloadLists(table?: string): Promise<unknown> {
  const concerned = [...watchers].filter(({ tables }) => table === undefined || tables.includes(table));
  return Promise.all(concerned.map(({ reload }) => reload()));
}

/** Has every other open page reload its lists. The message holds no data. */
export function announceSave(): void {
  const channel = subscribe(ANY_SAVE);
  hasUnsentSave = channel.state !== "joined";
  if (!hasUnsentSave) void channel.send({ type: "broadcast", event: "saved", payload: {} });
}

/** Returns the function that ends the watching. */
export function watch(watcher: Watcher): () => void {
  for (const table of [ANY_SAVE, ...watcher.tables]) subscribe(table);
  watchers.add(watcher);
  return () => void watchers.delete(watcher);
}

function subscribe(name: string): RealtimeChannel {
  const known = channels.get(name);
  if (known) return known;
  const table = name === ANY_SAVE ? undefined : name;
  const [channel, reload] = [supabase.channel(table ? `rows:${table}` : "saves"), () => void reloadLists(table)];
  channels.set(name, channel);
  if (table) channel.on("postgres_changes", { event: "*", schema: "public", table }, reload);
  else channel.on("broadcast", { event: "saved" }, reload);
  return channel.subscribe((status) => {
    if (status !== "SUBSCRIBED") return;
    // Changes are missed until a channel is joined, and again while it reconnects.
    reload();
    if (!table && hasUnsentSave) announceSave();
  });
}

addEventListener("online", () => void reloadLists());
document.addEventListener("visibilitychange", () => document.hidden || void reloadLists());
