import { quietText } from "@/lib/looks";
import { styled } from "@/lib/styled";

// A section that follows another shares its gap. That goes through a variable, so that a caller's padding still wins.
const section = "p-5 pt-(--above) [--above:1.25rem] not-first:[--above:0px]";

export const Card = styled("div", "rounded-xl border bg-card text-card-foreground shadow-xs");
export const CardHeader = styled("div", "relative flex flex-col gap-1 p-5");
export const CardTitle = styled("div", "text-lg/snug font-semibold");
export const CardDescription = styled("div", quietText);
export const CardAction = styled("div", "absolute top-4 right-4");
export const CardContent = styled("div", section);
export const CardFooter = styled("div", `${section} flex items-center gap-2`);
