import { useId, useState, type ComponentProps, type FormEvent, type ReactElement } from "react";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/input";
import { Label } from "@/components/ui/label";
import { supabase } from "@/integrations/supabase/client";
import { announceSave } from "@/integrations/supabase/live";
import { explain, words } from "@/integrations/supabase/words";
import { quietText } from "@/lib/looks";

export type AccountTask = "signIn" | "signUp" | "forgotPassword" | "changePassword";

const SUBMIT = { signIn: "signIn", signUp: "createAccount", forgotPassword: "sendLink", changePassword: "changePassword" } as const;

/** With neither an error nor a notice, the dialog closes. */
interface Outcome {
  error?: unknown;
  notice?: string;
}

async function perform(task: AccountTask, { name, email, password }: Record<string, string>): Promise<Outcome> {
  const { auth } = supabase;
  switch (task) {
    case "signIn":
      return auth.signInWithPassword({ email, password });
    case "signUp": {
      const { data, error } = await auth.signUp({ email, password, options: { data: { name: name.trim() }, emailRedirectTo: location.origin } });
      if (!error) announceSave();
      // A server that confirms addresses gives no session yet.
      return { error, notice: data.session ? undefined : words.linkSent };
    }
    case "forgotPassword":
      return { ...(await auth.resetPasswordForEmail(email, { redirectTo: location.origin })), notice: words.linkSent };
    case "changePassword":
      return { ...(await auth.updateUser({ password })), notice: words.passwordChanged };
  }
}

function Field({ label, hint, ...props }: ComponentProps<"input"> & { label: string; hint?: string }): ReactElement {
  const id = useId();
  return (
    <div className="grid gap-1.5">
      <Label htmlFor={id}>{label}</Label>
      <Input {...props} id={id} required aria-describedby={hint && `${id}-hint`} />
      {hint && (
        <p id={`${id}-hint`} className={quietText}>
          {hint}
        </p>
      )}
    </div>
  );
}

export function AccountForm({ task, onTask }: { task: AccountTask; onTask: (next?: AccountTask) => void }): ReactElement {
  const [{ error, notice }, setOutcome] = useState<Outcome>({});
  const [busy, setBusy] = useState(false);

  async function submit(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    setBusy(true);
    const outcome = await perform(task, Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
    setBusy(false);
    setOutcome(outcome);
    if (!outcome.error && !outcome.notice) onTask();
  }

  const others = { signIn: ["forgotPassword", "signUp"], signUp: ["signIn"], forgotPassword: ["signIn"], changePassword: [] } as const;
  return (
    <form className="grid gap-4" onSubmit={(event) => void submit(event)}>
      {task === "signUp" && <Field label={words.name} name="name" autoComplete="name" maxLength={80} pattern=".*\S.*" />}
      {task !== "changePassword" && <Field label={words.email} name="email" type="email" autoComplete="email" />}
      {task === "signIn" && <Field label={words.password} name="password" type="password" autoComplete="current-password" />}
      {(task === "signUp" || task === "changePassword") && (
        <Field
          label={task === "signUp" ? words.password : words.newPassword}
          hint={words.passwordHint}
          name="password"
          type="password"
          autoComplete="new-password"
          minLength={8}
          maxLength={72}
        />
      )}
      {Boolean(error) && (
        <p role="alert" className="text-sm font-medium text-destructive">
          {explain(error)}
        </p>
      )}
      {!error && notice && <p role="status">{notice}</p>}
      <Button disabled={busy}>{words[SUBMIT[task]]}</Button>
      <div className="flex flex-wrap justify-center gap-x-4 empty:hidden">
        {others[task].map((other) => (
          <Button key={other} type="button" variant="link" className="px-0 text-inherit" onClick={() => onTask(other)}>
            {words[other]}
          </Button>
        ))}
      </div>
    </form>
  );
}
