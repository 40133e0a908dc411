import { Dialog as Radix } from "radix-ui";
import type { ComponentProps } from "react";
import { CornerClose } from "@/lib/corner-close";
import { backdrop, modalFooter, modalHeader, modalTitle, quietText } from "@/lib/looks";
import { cn, styled } from "@/lib/styled";

const panel = "fixed z-50 flex flex-col gap-5 overflow-y-auto bg-popover p-6 text-popover-foreground shadow-2xl outline-none animate-in fade-in";

const sides = {
  top: "top-0 left-0 max-h-[85dvh] w-full border-b slide-in-from-top-8",
  right: "top-0 right-0 h-dvh w-96 max-w-[88vw] border-l slide-in-from-right-8",
  bottom: "bottom-0 left-0 max-h-[85dvh] w-full rounded-t-xl border-t slide-in-from-bottom-8",
  left: "top-0 left-0 h-dvh w-96 max-w-[88vw] border-r slide-in-from-left-8",
};

export const Sheet = Radix.Root;
export const SheetTrigger = Radix.Trigger;
export const SheetPortal = Radix.Portal;
export const SheetClose = Radix.Close;
export const SheetOverlay = styled(Radix.Overlay, backdrop);
export const SheetHeader = styled("div", modalHeader);
export const SheetFooter = styled("div", `${modalFooter} mt-auto`);
export const SheetTitle = styled(Radix.Title, modalTitle);
export const SheetDescription = styled(Radix.Description, quietText);

type SheetContentProps = ComponentProps<typeof Radix.Content> & { side?: keyof typeof sides; showCloseButton?: boolean };

export function SheetContent({ side = "right", showCloseButton = true, className, children, ...props }: SheetContentProps) {
  return (
    <Radix.Portal>
      <SheetOverlay />
      <Radix.Content {...props} className={cn(panel, sides[side], className)}>
        {children}
        {showCloseButton && <CornerClose />}
      </Radix.Content>
    </Radix.Portal>
  );
}
