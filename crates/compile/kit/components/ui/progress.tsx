import { Progress as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { cn } from "@/lib/styled";

export function Progress({ value, max = 100, className, ...props }: ComponentProps<typeof Radix.Root>) {
  // Apps pass 0/0 and overspent budgets, for which Radix would log an error.
  const whole = max > 0 ? max : 100;
  const done = Math.min(Math.max(value || 0, 0), whole);
  return (
    <Radix.Root {...props} value={done} max={whole} className={cn("h-2.5 w-full overflow-clip rounded-full bg-foreground/12", className)}>
      <Radix.Indicator className="h-full rounded-[inherit] bg-primary transition-[width]" style={{ width: `${(done / whole) * 100}%` }} />
    </Radix.Root>
  );
}
