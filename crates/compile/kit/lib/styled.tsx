import { createElement, forwardRef, type ComponentProps, type ElementType, type FC } from "react";
import { cn } from "@/lib/utils";

/**
 * An element or Radix part with the kit's classes and default props. The caller's own win over both.
 * It forwards refs itself, so that it also works in projects that pin React 18.
 */
export function styled<Base extends ElementType>(base: Base, classes: string, defaults?: Partial<ComponentProps<Base>>) {
  const Styled = forwardRef<unknown, { className?: string }>(({ className, ...props }, ref) =>
    createElement(base, { ...defaults, ...props, ref, className: cn(classes, className) }),
  );
  return Styled as unknown as FC<ComponentProps<Base>>;
}
