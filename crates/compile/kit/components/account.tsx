import { X } from "lucide-react";
import { useEffect, useState, type ReactElement } from "react";
import { AccountForm, type AccountTask } from "@/components/account-form";
import { Button } from "@/components/ui/button";
import { Dialog, DialogClose, DialogContent, DialogTitle } from "@/components/ui/dialog";
import { useSession } from "@/hooks/use-session";
import { supabase } from "@/integrations/supabase/client";
import { words } from "@/integrations/supabase/words";
import { cornerButton } from "@/lib/looks";
import { cn } from "@/lib/styled";

let open: ((task: AccountTask) => void) | undefined;
/** What was asked for before the menu was on the page, as by the link in a password reset. */
let waiting: AccountTask | undefined;

/** Opens the dialog of the page's {@link AccountMenu}. */
export function openAccount(task: "signIn" | "signUp" | "changePassword" = "signIn"): void {
  // As a click handler it gets the event.
  const known = typeof task === "string" ? task : "signIn";
  if (open) open(known);
  else waiting = known;
}

supabase.auth.onAuthStateChange((event) => void (event === "PASSWORD_RECOVERY" && openAccount("changePassword")));

/** Signing in, up and out, and changing or resetting a password. A page has one, in its header. */
export function AccountMenu({ className }: { className?: string }): ReactElement {
  const { user, loading } = useSession();
  const [task, setTask] = useState(waiting);
  useEffect(() => {
    [open, waiting] = [setTask, undefined];
    return () => (open = undefined);
  }, []);
  const hasAccount = user && !user.is_anonymous;
  const name: string = user?.user_metadata.name || user?.email;

  return (
    <div className={cn("flex min-w-0 items-center gap-1", className)}>
      {hasAccount && (
        <>
          <Button variant="ghost" className="min-w-0 shrink px-2" aria-label={`${name}: ${words.changePassword}`} onClick={() => setTask("changePassword")}>
            <span className="max-w-20 truncate sm:max-w-44">{name}</span>
          </Button>
          <Button variant="ghost" className="px-2" onClick={() => void supabase.auth.signOut({ scope: "local" })}>
            {words.signOut}
          </Button>
        </>
      )}
      {!hasAccount && !loading && (
        <>
          <Button variant="ghost" className="px-2" onClick={() => setTask("signIn")}>
            {words.signIn}
          </Button>
          <Button className="px-3" onClick={() => setTask("signUp")}>
            {words.signUp}
          </Button>
        </>
      )}
      {task && (
        <Dialog open onOpenChange={() => setTask(undefined)}>
          <DialogContent className="max-w-sm" aria-describedby={undefined} showCloseButton={false}>
            <DialogTitle>{words[task]}</DialogTitle>
            <AccountForm key={task} task={task} onTask={setTask} />
            <DialogClose aria-label={words.close} className={cornerButton}>
              <X className="size-4" />
            </DialogClose>
          </DialogContent>
        </Dialog>
      )}
    </div>
  );
}
