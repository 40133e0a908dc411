// How each status and verdict looks. Colour is never the only sign.
import { blobUrl } from "../api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { App, NotBuilt, Status } from "../types.js" */
/** @import { IconName } from "./icons.js" */

/** @type {Record<Status, { label: string, tone: string, icon: IconName, meaning: string }>} */
export const STATUSES = {
  empty: { label: "Not made yet", tone: "plain", icon: "dash", meaning: "Nothing has been built yet" },
  broken: { label: "Broken", tone: "bad", icon: "close", meaning: "It does not build, or fails when clicked" },
  unchecked: {
    label: "Unchecked",
    tone: "warn",
    icon: "clock",
    meaning: "It builds, and has not been clicked through yet",
  },
  runs: { label: "Runs", tone: "info", icon: "play", meaning: "It loads, and survives being clicked" },
  verified: { label: "Verified", tone: "good", icon: "check", meaning: "Every requirement held in a real browser" },
};

/** @param {number} size */
export const seal = (size) =>
  h("img", { src: new URL("../../seal.svg", import.meta.url).href, alt: "", width: size, height: size });

export function spinner() {
  const element = h("span", { class: "spinner", "aria-hidden": true });
  // All spinners step together, so that they share their frames.
  element.addEventListener("animationstart", () => element.getAnimations().forEach((turn) => (turn.startTime = 0)));
  return element;
}

/** @param {{ status: Status, score: number | null }} judged */
export function statusBadge({ status, score }) {
  const { label, tone, icon: name, meaning } = STATUSES[status];
  const text = score === null ? label : `${label} · ${Math.round(score)}`;
  return h("span", { class: `badge ${tone}`, title: meaning }, status === "verified" ? seal(16) : icon(name), text);
}

/** Stands beside a status, which says nothing of these. @param {NotBuilt[]} items */
export function notBuiltBadge(items) {
  const title = `Not built: ${items.map(({ asked }) => asked).join("; ")}`;
  return items.length > 0 && h("span", { class: "badge warn", title }, icon("dash"), `${items.length} not built`);
}

/** @param {App} app */
export function appBadge(app) {
  return app.active_run && app.status !== "unchecked"
    ? h("span", "badge info", spinner(), "Working")
    : statusBadge(app);
}

/** @param {string} tone @param {IconName} name */
export const mark = (tone, name) => h("span", `mark ${tone}`, icon(name));

/** @param {string | null} hash */
export function thumbnail(hash) {
  return h("div", "thumbnail", hash ? h("img", { src: blobUrl(hash), alt: "", loading: "lazy" }) : icon("image"));
}
