import type { ComponentProps } from "react";
import { cn, styled } from "@/lib/styled";

/** On a narrow screen it scrolls inside its own box, not the page. */
export function Table({ className, ...props }: ComponentProps<"table">) {
  return (
    <div className="relative max-w-full overflow-x-auto">
      <table {...props} className={cn("w-full text-left text-sm tabular-nums", className)} />
    </div>
  );
}

export const TableHeader = styled("thead", "border-b border-input");
export const TableBody = styled("tbody", "divide-y");
export const TableFooter = styled("tfoot", "border-t border-input font-semibold");
export const TableRow = styled("tr", "in-[tbody]:hover:bg-foreground/3 data-[state=selected]:bg-accent");
export const TableHead = styled("th", "px-3 py-2.5 font-semibold text-muted-foreground");
export const TableCell = styled("td", "px-3 py-2.5");
export const TableCaption = styled("caption", "caption-bottom pt-3 text-muted-foreground");
