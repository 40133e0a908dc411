import { Slider as Radix } from "radix-ui";
import { forwardRef, type ComponentPropsWithoutRef } from "react";
import { cn } from "@/lib/styled";

const lying = { root: "h-6 w-full", track: "h-1.5", range: "h-full" };
const standing = { root: "h-full min-h-36 w-6 flex-col", track: "w-1.5", range: "w-full" };

export const Slider = forwardRef<HTMLSpanElement, ComponentPropsWithoutRef<typeof Radix.Root>>(
  ({ className, "aria-label": label, "aria-labelledby": labelledBy, ...props }, ref) => {
    const look = props.orientation === "vertical" ? standing : lying;
    const values = props.value ?? props.defaultValue ?? [0];
    // The thumbs have the role, so they need the name. With several, each gets its number too.
    const nameOf = (index: number) => (label && values.length > 1 ? `${label} ${index + 1}` : label);
    return (
      <Radix.Root {...props} ref={ref} className={cn("relative flex cursor-pointer touch-none items-center data-disabled:opacity-55", look.root, className)}>
        <Radix.Track className={cn("relative grow rounded-full bg-foreground/15", look.track)}>
          <Radix.Range className={cn("absolute rounded-full bg-primary", look.range)} />
        </Radix.Track>
        {values.map((_, index) => (
          <Radix.Thumb key={index} aria-label={nameOf(index)} aria-labelledby={labelledBy} className="block size-5 rounded-full border-3 border-card bg-primary shadow-sm ring-1 ring-input" />
        ))}
      </Radix.Root>
    );
  },
);
