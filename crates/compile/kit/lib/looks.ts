// Class lists that several components share, so that they look like one family.

/** `:where` gives way to any size that the icon's own classes set. */
export const icons = "[&_svg]:shrink-0 [:where(&_svg)]:size-4";

export const inactive = "disabled:cursor-not-allowed disabled:opacity-55";

/** Takes its colours from its surroundings. Text is 16px on phones, where anything smaller makes iOS zoom in on focus. */
export const field = `w-full min-w-0 rounded-lg border border-input bg-transparent px-3 text-base sm:text-sm transition-colors placeholder:text-muted-foreground focus-visible:-outline-offset-1 aria-invalid:border-destructive aria-invalid:outline-destructive ${inactive}`;

export const floating = "z-50 rounded-xl border bg-popover text-popover-foreground shadow-lg shadow-black/10 outline-none animate-in fade-in";

export const option = `relative flex min-h-9 cursor-pointer select-none items-center gap-2 rounded-md px-2.5 py-1 text-sm outline-none data-highlighted:bg-accent data-highlighted:text-accent-foreground data-disabled:cursor-not-allowed data-disabled:opacity-55 ${icons}`;

export const optionHeading = "px-2.5 pt-2 pb-1 text-xs font-semibold text-muted-foreground";

export const optionDivider = "mx-1 my-1 border-t";

export const backdrop = "fixed inset-0 z-50 bg-black/55 animate-in fade-in";

export const modal = "fixed inset-x-0 top-1/2 z-50 mx-auto grid max-h-[calc(100dvh-2rem)] w-[calc(100%-2rem)] max-w-lg -translate-y-1/2 gap-5 overflow-y-auto rounded-xl border bg-popover p-6 text-popover-foreground shadow-2xl outline-none animate-in fade-in zoom-in-96";

export const modalHeader = "grid gap-1.5 pr-6";

export const modalFooter = "flex flex-wrap items-center justify-end gap-2";

export const modalTitle = "text-lg/snug font-semibold";

export const cornerButton = "absolute top-3 right-3 grid size-8 place-items-center rounded-md opacity-70 transition hover:bg-current/10 hover:opacity-100";

export const quietText = "text-sm text-muted-foreground";

/** A checkbox or a radio button. */
export const choice = `peer inline-grid size-5 shrink-0 place-items-center border-[1.5px] border-muted-foreground/75 bg-card align-middle text-primary-foreground transition-colors aria-invalid:border-destructive data-[state=checked]:border-primary data-[state=checked]:bg-primary ${inactive}`;
