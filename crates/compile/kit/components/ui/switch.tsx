import { Switch as Radix } from "radix-ui";
import { inactive } from "@/lib/looks";
import { styled } from "@/lib/styled";

const knob = <Radix.Thumb className="aspect-square h-full rounded-full bg-card shadow-sm transition data-[state=checked]:translate-x-full data-[state=checked]:bg-primary-foreground dark:data-[state=unchecked]:bg-foreground" />;

export const Switch = styled(
  Radix.Root,
  `peer inline-flex h-6 w-10.5 shrink-0 rounded-full bg-muted-foreground/55 p-0.75 align-middle transition-colors data-[state=checked]:bg-primary ${inactive}`,
  { children: knob },
);
