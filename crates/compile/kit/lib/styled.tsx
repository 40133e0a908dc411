// The kit takes `cn` from here and not from lib/utils, which an app may replace with a file of its own.

import { clsx, type ClassValue } from "clsx";
import { createElement, forwardRef, type ComponentProps, type ElementType, type FC } from "react";
import { twMerge } from "tailwind-merge";

/** Joins class names. Where two Tailwind classes set the same thing, the later one wins. */
export function cn(...classes: ClassValue[]): string {
  return twMerge(clsx(classes));
}

/**
 * An element or Radix part with the kit's classes and default props. The caller's own win over both.
 * It forwards refs itself, so that it can be a Radix trigger in projects that pin React 18.
 */
export function styled<Base extends ElementType>(base: Base, classes: string, defaults?: Partial<ComponentProps<Base>>) {
  const Styled = forwardRef<unknown, { className?: string }>(({ className, ...props }, ref) =>
    createElement(base, { ...defaults, ...props, ref, className: cn(classes, className) }),
  );
  return Styled as unknown as FC<ComponentProps<Base>>;
}
