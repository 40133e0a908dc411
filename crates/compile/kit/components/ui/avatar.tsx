import { Avatar as Radix } from "radix-ui";
import { styled } from "@/lib/styled";

export const Avatar = styled(Radix.Root, "relative inline-flex size-10 shrink-0 overflow-clip rounded-full align-middle");
export const AvatarImage = styled(Radix.Image, "size-full object-cover", { alt: "" });
export const AvatarFallback = styled(Radix.Fallback, "grid size-full place-items-center bg-secondary text-sm font-semibold text-secondary-foreground");
