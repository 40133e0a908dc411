import { RadioGroup as Radix } from "radix-ui";
import { choice } from "@/lib/looks";
import { styled } from "@/lib/styled";

export const RadioGroup = styled(Radix.Root, "grid gap-2.5");
export const RadioGroupItem = styled(Radix.Item, `${choice} rounded-full`, {
  children: <Radix.Indicator className="size-2 rounded-full bg-current" />,
});
