import { ScrollArea as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { cn, styled } from "@/lib/styled";

export const ScrollBar = styled(Radix.Scrollbar, "flex touch-none p-0.5 data-[orientation=horizontal]:h-2.5 data-[orientation=horizontal]:flex-col data-[orientation=vertical]:w-2.5", {
  children: <Radix.Thumb className="grow rounded-full bg-foreground/25" />,
});

export function ScrollArea({ className, children, ...props }: ComponentProps<typeof Radix.Root>) {
  return (
    <Radix.Root type="auto" {...props} className={cn("overflow-hidden", className)}>
      {/* The tab stop lets a keyboard scroll it. Radix lays the content out as a table, which would defeat `truncate`. */}
      <Radix.Viewport tabIndex={0} className="size-full max-h-[inherit] -outline-offset-2 *:block!">
        {children}
      </Radix.Viewport>
      <ScrollBar />
    </Radix.Root>
  );
}
