import type { ReactElement, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import type { Rows } from "@/hooks/use-rows";
import { words } from "@/integrations/supabase/words";

/** Shows that rows are loading or could not be loaded, and its children once there are any to give them. */
export function Loaded<T>({ rows, children }: { rows: Rows<T>; children: (data: T) => ReactNode }): ReactElement {
  return (
    <>
      {rows.loading && (
        <p role="status" className="py-6 text-sm text-muted-foreground">
          {words.loading}
        </p>
      )}
      {rows.error && (
        <div role="alert" className="my-3 flex flex-wrap items-center justify-between gap-3 rounded-lg border border-destructive p-3 text-sm">
          {rows.error}
          <Button variant="outline" size="sm" onClick={rows.reload}>
            {words.retry}
          </Button>
        </div>
      )}
      {rows.data !== undefined && children(rows.data)}
    </>
  );
}
