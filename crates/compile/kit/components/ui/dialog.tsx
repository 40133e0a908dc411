import { Dialog as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { CornerClose } from "@/lib/corner-close";
import { backdrop, modal, modalFooter, modalHeader, modalTitle, quietText } from "@/lib/looks";
import { cn, styled } from "@/lib/styled";

export const Dialog = Radix.Root;
export const DialogTrigger = Radix.Trigger;
export const DialogPortal = Radix.Portal;
export const DialogClose = Radix.Close;
export const DialogOverlay = styled(Radix.Overlay, backdrop);
export const DialogHeader = styled("div", modalHeader);
export const DialogFooter = styled("div", modalFooter);
export const DialogTitle = styled(Radix.Title, modalTitle);
export const DialogDescription = styled(Radix.Description, quietText);

export function DialogContent({ className, children, showCloseButton = true, ...props }: ComponentProps<typeof Radix.Content> & { showCloseButton?: boolean }) {
  return (
    <Radix.Portal>
      <DialogOverlay />
      <Radix.Content {...props} className={cn(modal, className)}>
        {children}
        {showCloseButton && <CornerClose />}
      </Radix.Content>
    </Radix.Portal>
  );
}
