import type { MouseEvent } from "react";

let firstClicked: EventTarget[] = [];

addEventListener("click", (event) => void (event.detail === 1 && (firstClicked = event.composedPath())), true);

/** The first click of a double click can move another button under the pointer, such as the next row's Delete. */
export function dropStrayClick(event: MouseEvent): void {
  if (event.detail < 2 || firstClicked.includes(event.currentTarget)) return;
  event.preventDefault();
  event.stopPropagation();
}
