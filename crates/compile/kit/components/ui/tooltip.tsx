import { Tooltip as Radix } from "radix-ui";
import { createContext, useContext, type ComponentProps } from "react";
import { cn } from "@/lib/styled";

const HasProvider = createContext(false);

export function TooltipProvider(props: ComponentProps<typeof Radix.Provider>) {
  return (
    <HasProvider.Provider value>
      <Radix.Provider delayDuration={200} {...props} />
    </HasProvider.Provider>
  );
}

/** Works with or without a `TooltipProvider` above it. */
export function Tooltip(props: ComponentProps<typeof Radix.Root>) {
  const tooltip = <Radix.Root {...props} />;
  return useContext(HasProvider) ? tooltip : <TooltipProvider>{tooltip}</TooltipProvider>;
}

export const TooltipTrigger = Radix.Trigger;

export function TooltipContent({ className, ...props }: ComponentProps<typeof Radix.Content>) {
  const bubble = "z-60 max-w-72 rounded-md bg-foreground px-2.5 py-1.5 text-xs text-background shadow-md animate-in fade-in";
  return (
    <Radix.Portal>
      <Radix.Content sideOffset={6} collisionPadding={8} {...props} className={cn(bubble, className)} />
    </Radix.Portal>
  );
}
