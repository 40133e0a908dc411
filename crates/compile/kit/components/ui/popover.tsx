import { Popover as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { floating } from "@/lib/looks";
import { cn } from "@/lib/styled";

export const Popover = Radix.Root;
export const PopoverTrigger = Radix.Trigger;
export const PopoverAnchor = Radix.Anchor;
export const PopoverClose = Radix.Close;

export function PopoverContent({ className, ...props }: ComponentProps<typeof Radix.Content>) {
  const fit = "max-h-(--radix-popper-available-height) w-76 max-w-[calc(100vw-1rem)] overflow-y-auto p-4";
  return (
    <Radix.Portal>
      <Radix.Content sideOffset={6} collisionPadding={8} {...props} className={cn(floating, fit, className)} />
    </Radix.Portal>
  );
}
