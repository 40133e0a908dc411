import { Separator as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { cn } from "@/lib/styled";

export function Separator({ className, ...props }: ComponentProps<typeof Radix.Root>) {
  const line = props.orientation === "vertical" ? "min-h-4 w-px" : "h-px w-full";
  return <Radix.Root decorative {...props} className={cn("shrink-0 bg-border", line, className)} />;
}
