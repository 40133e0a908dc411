import { HoverCard as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { floating } from "@/lib/looks";
import { cn } from "@/lib/styled";

export const HoverCard = Radix.Root;
export const HoverCardTrigger = Radix.Trigger;

export function HoverCardContent({ className, ...props }: ComponentProps<typeof Radix.Content>) {
  return (
    <Radix.Portal>
      <Radix.Content sideOffset={6} collisionPadding={8} {...props} className={cn(floating, "w-68 p-4 text-sm", className)} />
    </Radix.Portal>
  );
}
