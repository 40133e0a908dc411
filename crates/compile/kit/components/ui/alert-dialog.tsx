import { AlertDialog as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { Button, type ButtonProps } from "@/components/ui/button";
import { backdrop, modal, modalFooter, modalHeader, modalTitle, quietText } from "@/lib/looks";
import { cn, styled } from "@/lib/styled";

export const AlertDialog = Radix.Root;
export const AlertDialogTrigger = Radix.Trigger;
export const AlertDialogPortal = Radix.Portal;
export const AlertDialogOverlay = styled(Radix.Overlay, backdrop);
export const AlertDialogHeader = styled("div", modalHeader);
export const AlertDialogFooter = styled("div", modalFooter);
export const AlertDialogTitle = styled(Radix.Title, modalTitle);
export const AlertDialogDescription = styled(Radix.Description, quietText);

export function AlertDialogContent({ className, ...props }: ComponentProps<typeof Radix.Content>) {
  return (
    <Radix.Portal>
      <AlertDialogOverlay />
      <Radix.Content {...props} className={cn(modal, "max-w-md", className)} />
    </Radix.Portal>
  );
}

export function AlertDialogAction(props: ButtonProps) {
  return (
    <Radix.Action asChild>
      <Button {...props} />
    </Radix.Action>
  );
}

export function AlertDialogCancel(props: ButtonProps) {
  return (
    <Radix.Cancel asChild>
      <Button variant="outline" {...props} />
    </Radix.Cancel>
  );
}
