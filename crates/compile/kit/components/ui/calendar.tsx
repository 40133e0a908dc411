import { DayPicker, labelDayButton, type ClassNames, type DayPickerProps } from "react-day-picker";
import { cn } from "@/lib/styled";

const arrow = "pointer-events-auto grid size-9 place-items-center rounded-md hover:bg-accent aria-disabled:opacity-35";

// A day's states land on its cell, and the button inside takes its colours from there.
const looks: Partial<ClassNames> = {
  months: "relative flex flex-wrap gap-5",
  nav: "pointer-events-none absolute inset-x-0 top-0 flex justify-between",
  button_previous: arrow,
  button_next: arrow,
  chevron: "size-4 fill-current",
  month_caption: "flex h-9 items-center justify-center",
  caption_label: "flex items-center gap-1 font-semibold",
  dropdowns: "flex gap-1",
  dropdown_root: "relative rounded-md px-1.5 py-1 outline-ring hover:bg-accent has-focus-visible:outline-2",
  dropdown: "absolute inset-0 cursor-pointer bg-popover opacity-0",
  month_grid: "mt-1 border-separate border-spacing-x-0 border-spacing-y-0.5",
  weekday: "h-7 text-xs font-medium text-muted-foreground",
  week_number: "px-1 text-xs font-normal text-muted-foreground",
  day: "rounded-md p-0 text-center",
  day_button: "size-9 rounded-md tabular-nums hover:enabled:bg-current/10",
  today: "font-bold *:underline *:decoration-2 *:underline-offset-4",
  outside: "not-data-selected:text-muted-foreground",
  disabled: "opacity-40",
  hidden: "invisible",
  selected: "bg-primary text-primary-foreground",
  range_middle: "rounded-none bg-primary/12! text-foreground!",
  footer: "pt-2 text-muted-foreground",
};

// Voice control needs a day's name to hold the number that it shows, and "28th" does not.
const plainDays: DayPickerProps["labels"] = {
  labelDayButton: (...day) => labelDayButton(...day).replace(/(?<=\d)(st|nd|rd|th)\b/, ""),
};

export type CalendarProps = DayPickerProps & {
  /** The name that `autoFocus` had in earlier versions of react-day-picker. */
  initialFocus?: boolean;
};

export function Calendar({ className, classNames, initialFocus, ...props }: CalendarProps) {
  return (
    <DayPicker
      showOutsideDays
      autoFocus={initialFocus}
      labels={props.locale ? undefined : plainDays}
      {...props}
      className={cn("w-fit p-3 text-sm", className)}
      classNames={{ ...looks, ...classNames }}
    />
  );
}
