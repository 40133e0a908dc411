// Scrolls only what a finger can scroll, and says what then keeps a tap from a control.
import { ACROSS, DIALOGS, DOWN, clippedAlong, clipsOnPurpose, edgesOf, isDisplaced, lengthAlong, pathUp, scrollsAlong } from "./boxes.js";

/** @typedef {import("./boxes.js").Axis} Axis */
/** @typedef {import("./boxes.js").Edges} Edges */

/** Where in each pane the control is brought, as fractions across and down. Each gets it out from under other bars. */
const RESTING_PLACES = [[0.1, 0.1], [0.9, 0.9], [0.9, 0.3], [0.1, 0.7], [0.5, 0.5]];
/** A finger can hit this many pixels of a control. */
const FINGERTIP = 12;

const screenEdges = () => ({ left: 0, top: 0, right: document.documentElement.clientWidth, bottom: innerHeight });

/** The element whose `overflow` applies to the screen. */
const pageScroller = () => (getComputedStyle(document.documentElement).overflow === "visible" ? document.body : document.documentElement);

/** The boxes that clip or scroll the control, innermost first, and the layer that fixes it to the screen. @param {Element} control */
function panesOf(control) {
  const panes = [];
  let carrier = control;
  for (const outer of pathUp(control, document.documentElement).slice(1)) {
    if (carrier.matches(":modal, :popover-open")) break;
    const [style, { position }] = [getComputedStyle(outer), getComputedStyle(carrier)];
    const holdsFixed = [style.transform, style.translate, style.scale, style.filter, style.backdropFilter].some((value) => value !== "none");
    if (!holdsFixed && (position === "fixed" || (position === "absolute" && style.position === "static"))) continue;
    if (style.overflow !== "visible" && outer !== pageScroller() && !/^(inline|contents|table-row.*)$/.test(style.display)) panes.push(outer);
    carrier = outer;
  }
  return { panes, fixedLayer: getComputedStyle(carrier).position === "fixed" ? carrier : null };
}

/** @param {Axis} axis */
const pageScrollsAlong = (axis) => !/hidden|clip/.test(getComputedStyle(pageScroller())[axis.overflow]);

/** The part of the control that shows, or else the pane that leaves too little of it. Null is the screen. @param {Element} control @param {Element[]} panes */
function shownPart(control, panes) {
  const whole = edgesOf(control);
  let shown = whole;
  for (const pane of [...panes, null])
    for (const axis of [ACROSS, DOWN]) {
      if (pane && getComputedStyle(pane)[axis.overflow] === "visible") continue;
      shown = clippedAlong(shown, pane ? edgesOf(pane) : screenEdges(), axis);
      if (lengthAlong(shown, axis) < Math.min(FINGERTIP, lengthAlong(whole, axis) / 2)) return { cut: { pane, axis } };
    }
  return { shown };
}

/** What takes a tap at each of several spots of the control. Null if it gets one itself. @param {Element} control @param {Edges} shown */
function tapTaker(control, { left, right, top, bottom }) {
  const hits = [[0.5, 0.5], [0.2, 0.25], [0.8, 0.25], [0.2, 0.75], [0.8, 0.75]].map(([x, y]) => document.elementFromPoint(left + (right - left) * x, top + (bottom - top) * y));
  return hits.some((hit) => !hit || control.contains(hit) || hit.contains(control)) ? null : hits[0];
}

/** Whether what lies beyond the screen is a closed drawer, a slide, or the page under an open menu. @param {Element} control @param {Element | null} fixedLayer @param {Axis} axis */
function isOffScreenOnPurpose(control, fixedLayer, axis) {
  if (!fixedLayer) {
    const isLocked = pageScroller().style.overflow !== "" || pageScroller().matches("[data-scroll-locked], [class*=open], [class*=lock]");
    return (axis === DOWN && isLocked) || clipsOnPurpose(document.body, control, axis);
  }
  const [edges, screen] = [edgesOf(fixedLayer), screenEdges()];
  const isOpen = [ACROSS, DOWN].every((along) => lengthAlong(clippedAlong(edges, screen, along), along) >= Math.min(lengthAlong(edges, along), lengthAlong(screen, along)) * 0.8);
  // A phone zooms out to show a page that is wider than its screen.
  const canZoomOut = axis === ACROSS && pageScrollsAlong(ACROSS) && document.documentElement.scrollWidth > screen.right;
  const isSlide = (/** @type {Element} */ outer) => isDisplaced(outer) && !outer.matches(DIALOGS);
  return !isOpen || canZoomOut || pathUp(control, fixedLayer).some(isSlide);
}

/**
 * Null if a finger can reach the control, or if it is put away on purpose. Leaves the page scrolled as it was.
 * @param {Element} control
 * @returns {{ cutBy: Element, axis: Axis } | { coveredBy: Element } | null}
 */
export function obstacleTo(control) {
  const { panes, fixedLayer } = panesOf(control);
  const page = document.scrollingElement ?? document.documentElement;
  const scrollers = fixedLayer ? panes : [...panes, page];
  const offsets = scrollers.map(({ scrollLeft, scrollTop }) => ({ left: scrollLeft, top: scrollTop }));
  /** @type {Element | null} */
  let coveredBy = null;
  let part = shownPart(control, panes);
  if (part.shown && !tapTaker(control, part.shown)) return null;
  try {
    for (const place of RESTING_PLACES) {
      for (const scroller of scrollers) {
        const [own, pane] = [edgesOf(control), scroller === page ? screenEdges() : edgesOf(scroller)];
        const [left, top] = [ACROSS, DOWN].map((axis, at) => {
          const room = lengthAlong(pane, axis) - lengthAlong(own, axis);
          return (scroller === page ? pageScrollsAlong(axis) : scrollsAlong(scroller, axis)) ? own[axis.start] - pane[axis.start] - room * place[at] : 0;
        });
        scroller.scrollBy({ left, top, behavior: "instant" });
      }
      part = shownPart(control, panes);
      if (part.shown && !(coveredBy = tapTaker(control, part.shown))) return null;
    }
  } finally {
    scrollers.forEach((scroller, at) => scroller.scrollTo({ ...offsets[at], behavior: "instant" }));
  }
  if (coveredBy || !part.cut) return coveredBy && { coveredBy };
  const { pane, axis } = part.cut;
  const isMeant = pane ? clipsOnPurpose(pane, control, axis) || !__vibeproof.isVisible(pane) : isOffScreenOnPurpose(control, fixedLayer, axis);
  return isMeant ? null : { cutBy: pane ?? fixedLayer ?? pageScroller(), axis };
}
