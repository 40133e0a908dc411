import { X } from "lucide-react";
import { Toast as Radix } from "radix-ui";
import type { ComponentProps, ReactElement } from "react";
import { cornerButton, floating } from "@/lib/looks";
import { cn, styled } from "@/lib/styled";

export type ToastProps = ComponentProps<typeof Radix.Root> & { variant?: "default" | "destructive" };
export type ToastActionElement = ReactElement;

export const ToastProvider = Radix.Provider;
export const ToastViewport = styled(Radix.Viewport, "pointer-events-none fixed right-0 bottom-0 z-60 grid w-100 max-w-full gap-2 p-4 outline-none");
export const ToastTitle = styled(Radix.Title, "font-semibold");
export const ToastDescription = Radix.Description;
export const ToastAction = styled(Radix.Action, "h-8 shrink-0 rounded-md border border-current/30 px-3 font-semibold hover:bg-current/10");
export const ToastClose = styled(Radix.Close, cornerButton, { "aria-label": "Dismiss", children: <X className="size-4" /> });

export function Toast({ variant, className, ...props }: ToastProps) {
  const box = "pointer-events-auto relative flex min-h-14 items-center gap-3 py-3 pr-13 pl-4 text-sm slide-in-from-bottom-3 data-[swipe=move]:translate-x-(--radix-toast-swipe-move-x)";
  const danger = variant === "destructive" && "border-transparent bg-destructive text-destructive-foreground";
  return <Radix.Root {...props} className={cn(floating, box, danger, className)} />;
}
