// Line icons on a 24-unit grid.
import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z";

const PATHS = {
  alert: "M12 4 2.8 20h18.4ZM12 10v4.5M12 17.4v.1",
  arrow: "M5 12h14M13 6l6 6-6 6",
  bolt: "M13 3 5 13.5h6L10.5 21 19 10h-6.5Z",
  chart: "M5 20v-7M12 20V4M19 20V9",
  check: "m5 12.5 4.5 4.5L19 7",
  chevron: "m9 6 6 6-6 6",
  clock: `${RING}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6 6 18",
  code: "m8 7-5 5 5 5M16 7l5 5-5 5",
  copy: "M9 9h11v11H9ZM15 9V4H4v11h5",
  dash: "M7 12h10",
  data: "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  desktop: "M3 5h18v11H3ZM9 20h6M12 16v4",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  external: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  eye: "M2.5 12c4.5-9 14.5-9 19 0-4.5 9-14.5 9-19 0ZM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5Z",
  file: "M6 3h8l5 5v13H6ZM13.5 3v5.5H19M9.5 13h6M9.5 17h4",
  folder: "M3 5h6.5l2 3H21v11H3Z",
  fork: "M6 4v3c0 5 6 3 6 8v5M18 4v3c0 5-6 3-6 8",
  globe: `${RING}M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18`,
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  image: "M4 4h16v16H4ZM4 17l5-5 4 4 2.5-2.5L20 18M15 8.5v.1",
  lock: "M5 11h14v9H5ZM8 11V8a4 4 0 0 1 8 0v3",
  mail: "M3 5h18v14H3ZM3 6l9 7 9-7",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z",
  note: "M4 4h16v10l-6 6H4ZM14 20v-6h6M8 9h8",
  pencil: "m4 20 1-5L16 4l4 4L9 19ZM13.5 6.5l4 4",
  people: "M9 5a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 9 5ZM2.5 20c0-7.5 13-7.5 13 0M15.5 5.2a3.2 3.2 0 0 1 0 6M18 15c2.2.8 3.5 2.5 3.5 5",
  phone: "M7 3h10v18H7ZM11 17.5h2",
  pick: "m10 10 11 4-4.8 2.2L14 21ZM7 18H4V4h14v3",
  play: "M8 5v14l11-7Z",
  plus: "M12 5v14M5 12h14",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  reload: "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13ZM15.5 15.5 20 20",
  send: "M12 19V5M6 11l6-6 6 6",
  settings: "M4 7h16M4 17h16M9 4v6M15 14v6",
  share: "M12 15V4M8 7.5l4-4 4 4M5 12v8h14v-8",
  shield: "M12 3 4.5 6v6c0 4.5 3.5 7.5 7.5 9 4-1.5 7.5-4.5 7.5-9V6ZM9 12l2.2 2.2L15 10",
  stop: "M7 7h10v10H7Z",
  sun: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM12 2.5V4M12 20v1.5M2.5 12H4M20 12h1.5M5 5l1.2 1.2M17.8 17.8 19 19M5 19l1.2-1.2M17.8 6.2 19 5",
  table: "M4 5h16v14H4ZM4 10h16M10 10v9",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  wrench: "M20 7.5a5 5 0 0 1-6.5 5.5L7 20l-3-3 7-6.5A5 5 0 0 1 16.5 4l-2.5 3.5 2.5 2.5Z",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name, look = "") {
  return svg(
    "svg",
    { class: `icon ${look}`, viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
