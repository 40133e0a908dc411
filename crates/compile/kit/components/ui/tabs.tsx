import { Tabs as Radix } from "radix-ui";
import { icons, inactive } from "@/lib/looks";
import { styled } from "@/lib/styled";

export const Tabs = Radix.Root;
export const TabsList = styled(Radix.List, "inline-flex max-w-full flex-wrap gap-0.5 rounded-lg bg-muted p-0.75");
export const TabsTrigger = styled(
  Radix.Trigger,
  `inline-flex min-h-8.5 grow items-center justify-center gap-1.5 rounded-md px-3.5 text-sm font-semibold text-muted-foreground transition-colors hover:text-foreground data-[state=active]:bg-card data-[state=active]:text-card-foreground data-[state=active]:shadow-sm ${inactive} ${icons}`,
);
export const TabsContent = styled(Radix.Content, "mt-3");
