import { ChevronDown } from "lucide-react";
import { Accordion as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { inactive } from "@/lib/looks";
import { styled } from "@/lib/styled";

const Trigger = styled(Radix.Trigger, `group/row flex min-h-12 w-full items-center gap-3 py-2 text-left font-semibold ${inactive}`);

export const Accordion = Radix.Root;
export const AccordionItem = styled(Radix.Item, "not-last:border-b");
export const AccordionContent = styled(Radix.Content, "pb-4 text-sm/relaxed animate-in fade-in");

export function AccordionTrigger({ children, ...props }: ComponentProps<typeof Radix.Trigger>) {
  return (
    <Radix.Header>
      <Trigger {...props}>
        {children}
        <ChevronDown className="ml-auto size-4 shrink-0 opacity-60 transition group-aria-expanded/row:-scale-y-100" />
      </Trigger>
    </Radix.Header>
  );
}
