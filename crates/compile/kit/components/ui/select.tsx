import { Check, ChevronDown, ChevronUp } from "lucide-react";
import { Select as Radix } from "radix-ui";
import { forwardRef, type ComponentProps, type ComponentPropsWithoutRef } from "react";
import { field, floating, icons, option, optionDivider, optionHeading } from "@/lib/looks";
import { cn, styled } from "@/lib/styled";

const scroller = "grid h-6 place-items-center";

export const Select = Radix.Root;
export const SelectGroup = Radix.Group;
export const SelectValue = Radix.Value;
export const SelectSeparator = styled(Radix.Separator, optionDivider);
export const SelectScrollUpButton = styled(Radix.ScrollUpButton, scroller, { children: <ChevronUp className="size-4" /> });
export const SelectScrollDownButton = styled(Radix.ScrollDownButton, scroller, { children: <ChevronDown className="size-4" /> });
export const SelectLabel = styled(Radix.Label, optionHeading);

type SelectTriggerProps = ComponentPropsWithoutRef<typeof Radix.Trigger> & { size?: "default" | "sm" };

export const SelectTrigger = forwardRef<HTMLButtonElement, SelectTriggerProps>(({ size, className, children, ...props }, ref) => (
  <Radix.Trigger
    {...props}
    ref={ref}
    className={cn(field, icons, "flex items-center gap-2 text-left data-placeholder:text-muted-foreground [&>span]:truncate", size === "sm" ? "h-8" : "h-10", className)}
  >
    {children}
    <ChevronDown className="ml-auto opacity-60" />
  </Radix.Trigger>
));

export function SelectContent({ className, children, ...props }: ComponentProps<typeof Radix.Content>) {
  const fit = "max-h-[min(22rem,var(--radix-popper-available-height))] min-w-(--radix-popper-anchor-width) overflow-hidden";
  return (
    <Radix.Portal>
      <Radix.Content position="popper" sideOffset={6} {...props} className={cn(floating, fit, className)}>
        <SelectScrollUpButton />
        <Radix.Viewport className="p-1.5">{children}</Radix.Viewport>
        <SelectScrollDownButton />
      </Radix.Content>
    </Radix.Portal>
  );
}

export function SelectItem({ className, children, ...props }: ComponentProps<typeof Radix.Item>) {
  return (
    <Radix.Item {...props} className={cn(option, "pr-9", className)}>
      <Radix.ItemText>{children}</Radix.ItemText>
      <Radix.ItemIndicator className="absolute right-2.5">
        <Check />
      </Radix.ItemIndicator>
    </Radix.Item>
  );
}
