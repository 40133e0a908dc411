// Small charts. Each one also gives its figures in words.
import { h, svg } from "./dom.js";

/** @typedef {{ label: string, value: number, tone?: string }} Point */
/** @typedef {(value: number) => string} Format */

/** @param {HTMLElement} element @param {number} share */
function sized(element, share) {
  element.style.setProperty("--share", String(Math.min(1, Math.max(0, share || 0))));
  return element;
}

/** @param {number} share from 0 to 1 */
export function meter(share, tone = "good") {
  return h("span", { class: `meter ${tone}`, "aria-hidden": true }, sized(h("span"), share));
}

/** Labelled bars, one under another. @param {Point[]} points @param {Format} format */
export function bars(points, format, top = Math.max(...points.map((point) => point.value))) {
  const rows = points.map(({ label, value, tone }) =>
    h(
      "li",
      "",
      h("span", "", label),
      meter(value / top, tone),
      h("b", "", format(value)),
    ),
  );
  return h("ul", "bars", rows);
}

const MOST_LABELS = matchMedia("(max-width: 640px)").matches ? 5 : 10;

/**
 * Columns over time or rounds.
 * @param {string} title @param {Point[]} points @param {Format} format
 * @param {{ top?: number, line?: Point }} [options] `line` is drawn across, as a threshold is
 */
export function columns(title, points, format, { top, line } = {}) {
  const highest = top ?? Math.max(...points.map((point) => point.value));
  const every = Math.ceil(points.length / MOST_LABELS);
  const isWideOnly = (/** @type {number} */ index) => points.length > 4 && (points.length - 1 - index) % (2 * every) !== 0;
  const said = (/** @type {Point} */ point) => `${point.label}: ${format(point.value)}`;
  const drawn = points.map((point, index) =>
    h(
      "div",
      { class: `column ${point.tone ?? "good"}`, title: said(point) },
      sized(
        h(
          "div",
          "column-bar",
          point.value > 0 && (every === 1 || point.value === highest) && h("b", "", format(point.value)),
        ),
        point.value / highest,
      ),
      h("span", `column-label ${isWideOnly(index) ? "wide-screen-label" : ""}`, (points.length - 1 - index) % every === 0 && point.label),
    ),
  );
  const across = line && sized(h("div", "column-line", h("span", "", said(line))), line.value / highest);
  return h(
    "div",
    { class: "columns", role: "img", "aria-label": `${title}. ${points.map(said).join(", ")}` },
    across,
    drawn,
  );
}

/** A score out of 100, as a ring. @param {number} score @param {string} tone */
export function ring(score, tone) {
  const circle = { cx: 20, cy: 20, r: 17.5, pathLength: 100 };
  const arcs = [svg("circle", circle), svg("circle", { ...circle, "stroke-dasharray": `${score} 100` })];
  const drawing = svg("svg", { viewBox: "0 0 40 40", "aria-hidden": true }, arcs);
  return h("div", `ring ${tone}`, drawing, h("b", "", Math.round(score), h("span", "visually-hidden", " out of 100")));
}
