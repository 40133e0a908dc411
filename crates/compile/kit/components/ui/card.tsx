import { quietText } from "@/lib/looks";
import { styled } from "@/lib/styled";

export const Card = styled("div", "rounded-xl border bg-card text-card-foreground shadow-xs");
export const CardHeader = styled("div", "relative flex flex-col gap-1 p-5");
export const CardTitle = styled("div", "text-lg/snug font-semibold");
export const CardDescription = styled("div", quietText);
export const CardAction = styled("div", "absolute top-4 right-4");
// A section that follows another shares its gap. One that comes first keeps its own top padding.
export const CardContent = styled("div", "p-5 not-first:pt-0");
export const CardFooter = styled("div", "flex items-center gap-2 p-5 not-first:pt-0");
