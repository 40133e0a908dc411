import { cva, type VariantProps } from "class-variance-authority";
import { Toggle as Radix } from "radix-ui";
import { forwardRef, type ComponentPropsWithoutRef } from "react";
import { icons, inactive } from "@/lib/looks";
import { cn } from "@/lib/styled";

// The ARIA state is styled, since a tooltip around the toggle overwrites its `data-state`.
export const toggleVariants = cva(
  `inline-flex items-center justify-center gap-1.5 rounded-lg text-sm font-semibold transition-colors hover:bg-accent aria-checked:bg-primary aria-checked:text-primary-foreground aria-pressed:bg-primary aria-pressed:text-primary-foreground ${inactive} ${icons}`,
  {
    variants: {
      variant: { default: "", outline: "border border-input" },
      size: { default: "h-10 min-w-10 px-3", sm: "h-8 min-w-8 px-2", lg: "h-12 min-w-12 px-4" },
    },
    defaultVariants: { variant: "default", size: "default" },
  },
);

type ToggleProps = ComponentPropsWithoutRef<typeof Radix.Root> & VariantProps<typeof toggleVariants>;

export const Toggle = forwardRef<HTMLButtonElement, ToggleProps>(({ variant, size, className, ...props }, ref) => (
  <Radix.Root {...props} ref={ref} className={cn(toggleVariants({ variant, size }), className)} />
));
