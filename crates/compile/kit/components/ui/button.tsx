import { cva, type VariantProps } from "class-variance-authority";
import { Slot } from "radix-ui";
import { forwardRef, type ComponentPropsWithoutRef } from "react";
import { icons, inactive } from "@/lib/looks";
import { dropStrayClick } from "@/lib/stray-click";
import { cn } from "@/lib/styled";

export const buttonVariants = cva(
  `inline-flex shrink-0 select-none items-center justify-center gap-2 rounded-lg text-sm font-semibold whitespace-nowrap transition ${inactive} ${icons}`,
  {
    variants: {
      variant: {
        default: "bg-primary text-primary-foreground shadow-xs hover:not-disabled:opacity-90",
        destructive: "bg-destructive text-destructive-foreground shadow-xs hover:not-disabled:opacity-90",
        outline: "border border-input hover:bg-accent hover:text-accent-foreground",
        secondary: "bg-secondary text-secondary-foreground hover:not-disabled:brightness-95",
        ghost: "hover:bg-current/10",
        link: "text-primary underline decoration-current/35 underline-offset-3 hover:decoration-current",
      },
      size: {
        default: "h-10 px-4",
        xs: "h-7 gap-1 px-2 text-xs",
        sm: "h-8 gap-1.5 px-3",
        lg: "h-12 px-6 text-base",
        icon: "size-10",
        "icon-xs": "size-7",
        "icon-sm": "size-8",
        "icon-lg": "size-12",
      },
    },
    defaultVariants: { variant: "default", size: "default" },
  },
);

export interface ButtonProps extends ComponentPropsWithoutRef<"button">, VariantProps<typeof buttonVariants> {
  /** Gives the child, such as a link, the button's look in place of rendering a button. */
  asChild?: boolean;
}

export const Button = forwardRef<HTMLButtonElement, ButtonProps>(({ asChild, variant, size, className, ...props }, ref) => {
  const Tag = asChild ? Slot.Root : "button";
  return <Tag onClickCapture={dropStrayClick} {...props} ref={ref} className={cn(buttonVariants({ variant, size }), className)} />;
});
