import type { VariantProps } from "class-variance-authority";
import { ToggleGroup as Radix } from "radix-ui";
import { createContext, forwardRef, useContext, type ComponentProps, type ComponentPropsWithoutRef } from "react";
import { toggleVariants } from "@/components/ui/toggle";
import { cn } from "@/lib/styled";

type Look = VariantProps<typeof toggleVariants>;

const GroupLook = createContext<Look>({});

export function ToggleGroup({ variant, size, className, ...props }: ComponentProps<typeof Radix.Root> & Look) {
  return (
    <GroupLook.Provider value={{ variant, size }}>
      <Radix.Root {...props} className={cn("flex flex-wrap gap-1", className)} />
    </GroupLook.Provider>
  );
}

export const ToggleGroupItem = forwardRef<HTMLButtonElement, ComponentPropsWithoutRef<typeof Radix.Item> & Look>(
  ({ variant, size, className, ...props }, ref) => {
    const group = useContext(GroupLook);
    const look = toggleVariants({ variant: variant ?? group.variant, size: size ?? group.size });
    return <Radix.Item {...props} ref={ref} className={cn(look, className)} />;
  },
);
