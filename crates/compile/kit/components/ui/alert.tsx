import type { ComponentProps } from "react";
import { cn, styled } from "@/lib/styled";

// An icon that comes first is lifted into the gutter, so that the text beside it stays one column.
const box = "relative rounded-lg border px-4 py-3 text-sm has-[>svg:first-child]:pl-11 [&>svg:first-child]:absolute [&>svg:first-child]:top-3.5 [&>svg:first-child]:left-4 [&>svg:first-child]:size-4";

const variants = {
  default: "bg-muted/60 text-foreground",
  destructive: "border-destructive/35 bg-destructive/8 text-destructive",
};

export function Alert({ variant, className, ...props }: ComponentProps<"div"> & { variant?: keyof typeof variants }) {
  return <div role="alert" {...props} className={cn(box, variants[variant ?? "default"], className)} />;
}

export const AlertTitle = styled("div", "font-semibold not-last:mb-0.5");
export const AlertDescription = styled("div", "leading-normal");
