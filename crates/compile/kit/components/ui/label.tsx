import { Label as Radix } from "radix-ui";
import { styled } from "@/lib/styled";

export const Label = styled(Radix.Root, "inline-block text-sm font-medium peer-disabled:opacity-55");
