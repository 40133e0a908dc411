import type { CSSProperties } from "react";
import { Toaster as Sonner, type ToasterProps } from "sonner";

export { toast } from "sonner";

// Sonner's own rules are in no layer, so only an important class outranks them.
const classNames = {
  toast: "bg-popover! text-popover-foreground! border-border!",
  description: "text-muted-foreground!",
  actionButton: "bg-primary! text-primary-foreground!",
  cancelButton: "bg-muted! text-foreground!",
};

const inherited = { fontFamily: "inherit", "--border-radius": "calc(var(--radius) * 1.5)" } as CSSProperties;

export function Toaster({ style, toastOptions, ...props }: ToasterProps) {
  const themed = props.richColors ? {} : classNames;
  return <Sonner {...props} style={{ ...inherited, ...style }} toastOptions={{ ...toastOptions, classNames: { ...themed, ...toastOptions?.classNames } }} />;
}
