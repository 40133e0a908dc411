import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import type { ReactElement } from "react";
import { cornerButton } from "@/lib/looks";

export function CornerClose(): ReactElement {
  return (
    <Dialog.Close aria-label="Close" className={cornerButton}>
      <X className="size-4" />
    </Dialog.Close>
  );
}
