import { Check, Minus } from "lucide-react";
import { Checkbox as Radix } from "radix-ui";
import { choice } from "@/lib/looks";
import { styled } from "@/lib/styled";

const mark = (
  <Radix.Indicator className="group/mark">
    <Check strokeWidth={3} className="size-3.5 group-data-[state=indeterminate]/mark:hidden" />
    <Minus strokeWidth={3} className="size-3.5 group-data-[state=checked]/mark:hidden" />
  </Radix.Indicator>
);

export const Checkbox = styled(Radix.Root, `${choice} rounded-[0.3rem] data-[state=indeterminate]:bg-primary`, { children: mark });
