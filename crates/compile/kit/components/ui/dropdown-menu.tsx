import { Check, ChevronRight } from "lucide-react";
import { DropdownMenu as Radix } from "radix-ui";
import type { ComponentProps, ElementType } from "react";
import { floating, option, optionDivider, optionHeading } from "@/lib/looks";
import { cn, styled } from "@/lib/styled";

/** `inset` lines a row up with those that have an icon. */
type Row<Part extends ElementType> = ComponentProps<Part> & { inset?: boolean };

const menu = `${floating} max-h-(--radix-popper-available-height) min-w-44 overflow-y-auto p-1.5`;
const indent = "pl-8.5";

const tick = (
  <Radix.ItemIndicator className="absolute left-2.5">
    <Check />
  </Radix.ItemIndicator>
);

export const DropdownMenu = Radix.Root;
export const DropdownMenuTrigger = Radix.Trigger;
export const DropdownMenuPortal = Radix.Portal;
export const DropdownMenuGroup = Radix.Group;
export const DropdownMenuRadioGroup = Radix.RadioGroup;
export const DropdownMenuSub = Radix.Sub;
export const DropdownMenuSeparator = styled(Radix.Separator, optionDivider);
export const DropdownMenuShortcut = styled("span", "ml-auto pl-4 text-xs text-muted-foreground");
export const DropdownMenuSubContent = styled(Radix.SubContent, menu, { collisionPadding: 8 });

export function DropdownMenuContent({ className, ...props }: ComponentProps<typeof Radix.Content>) {
  return (
    <Radix.Portal>
      <Radix.Content sideOffset={6} collisionPadding={8} {...props} className={cn(menu, className)} />
    </Radix.Portal>
  );
}

export function DropdownMenuLabel({ inset, className, ...props }: Row<typeof Radix.Label>) {
  return <Radix.Label {...props} className={cn(optionHeading, inset && indent, className)} />;
}

export function DropdownMenuItem({ inset, variant, className, ...props }: Row<typeof Radix.Item> & { variant?: "default" | "destructive" }) {
  const danger = variant === "destructive" && "text-destructive data-highlighted:bg-destructive/10 data-highlighted:text-destructive";
  return <Radix.Item {...props} className={cn(option, inset && indent, danger, className)} />;
}

export function DropdownMenuCheckboxItem({ className, children, ...props }: ComponentProps<typeof Radix.CheckboxItem>) {
  return (
    <Radix.CheckboxItem {...props} className={cn(option, indent, className)}>
      {tick}
      {children}
    </Radix.CheckboxItem>
  );
}

export function DropdownMenuRadioItem({ className, children, ...props }: ComponentProps<typeof Radix.RadioItem>) {
  return (
    <Radix.RadioItem {...props} className={cn(option, indent, className)}>
      {tick}
      {children}
    </Radix.RadioItem>
  );
}

export function DropdownMenuSubTrigger({ inset, className, children, ...props }: Row<typeof Radix.SubTrigger>) {
  return (
    <Radix.SubTrigger {...props} className={cn(option, "aria-expanded:bg-accent", inset && indent, className)}>
      {children}
      <ChevronRight className="ml-auto opacity-60" />
    </Radix.SubTrigger>
  );
}
