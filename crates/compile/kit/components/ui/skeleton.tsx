import { styled } from "@/lib/styled";

export const Skeleton = styled("div", "rounded-lg bg-foreground/10 motion-safe:animate-pulse");
