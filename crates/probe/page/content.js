// What the page shows: nothing at all, leaked values, pictures that did not load, more than fits.
import { squeeze } from "./controls.js";
import { drawnTexts } from "./activity.js";
import { says } from "./words.js";

const LEAK = /\[object [A-Z]\w+\]|(?<![A-Za-z])NaN(?!(?!min|day|hrs|kcal|NaN)[A-Za-z]{3})|Invalid Date|(?<![A-Za-z_])undefined(?![A-Za-z_])|[$€£]-?(?:Infinity|∞)|\bInfinity ?%|(?<=: |[$€£])null\b(?! \p{Ll})/u;
/** A page about programming has honest uses for these words. */
const PROGRAMMING = /\b(javascript|typescript|typeof|console\.log|json|regex|ieee|falsy)\b/i;
const AS_A_WORD = /["'“‘`](undefined|NaN|null|Invalid Date|\[object \w+\])[.,]?["'”’`]|\b(is|are|was|were|be|been|remains?|left|an|returns?|means|called|word)\s+(\w+ly\s+|still\s+)?(undefined|NaN)\b|\b(undefined|NaN)\s+(behaviou?r|terms?|variables?|values?|means|stands)\b/i;
const SHELL = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo], [role=tablist]";
const PICTURES = "img, canvas, video, iframe, object, embed, input, textarea, select, button";

/** @param {Element} element */
export const ownText = (element) => [...element.childNodes].map((child) => (child.nodeType === Node.TEXT_NODE ? child.nodeValue : "")).join("");

/** @param {Element[]} all @param {string} pageText */
export function findLeaks(all, pageText) {
  const leaks = [];
  const isTechnical = PROGRAMMING.test(pageText);
  const fields = all.filter((element) => element.localName === "input");
  const sources = [
    ...(LEAK.test(pageText) ? all : []).map((element) => ({ element, text: ownText(element) })),
    ...fields.map((element) => ({ element, text: String(Reflect.get(element, "value")) })),
    ...[...drawnTexts].map((text) => ({ element: null, text })),
  ];
  for (const { element, text } of sources) {
    const found = LEAK.exec(text);
    if (!found || AS_A_WORD.test(text) || (element && (element.closest("code, pre, kbd, samp, textarea, q") || !__vibeproof.isVisible(element)))) continue;
    const [token] = found;
    const [from, to] = [Math.max(0, found.index - 30), found.index + token.length + 30];
    const own = squeeze(text.slice(from, to));
    const around = squeeze(element?.parentElement?.innerText);
    const shown = own.length < token.length + 6 && around.length < 80 && around.includes(token) ? around : `${from > 0 ? "…" : ""}${own}${to < text.length ? "…" : ""}`;
    const isProse = token === "undefined" && squeeze(text).split(" ").length > 14;
    leaks.push({ token, own, shown, place: `${element?.parentElement?.className} ${element?.className}`, doubtful: isTechnical || isProse || token === "null" });
    if (leaks.length === 5) break;
  }
  drawnTexts.clear();
  return leaks;
}

/** Whether the app's own files hold this text, in which case somebody wrote it on purpose. @param {string} text */
export async function isAuthored(text) {
  const loaded = performance.getEntriesByType("resource").map(({ name }) => new URL(name));
  const scripts = loaded.filter(({ origin, pathname }) => origin === location.origin && /\.[cm]?[jt]sx?$/.test(pathname));
  const bodies = await Promise.all(scripts.slice(0, 200).map((url) => fetch(url).then((response) => response.text(), () => "")));
  return [...bodies, ...[...document.scripts].map((script) => script.text)].some((body) => body.includes(text));
}

/** @param {Element} element */
function showsSomething(element) {
  const { width, height } = element.getBoundingClientRect();
  const drawn = element.localName === "svg" ? width > 48 : element.matches(PICTURES) || (height > 48 && getComputedStyle(element).backgroundImage.includes("url("));
  return Boolean(drawn || ownText(element).trim()) && __vibeproof.isVisible(element);
}

/** The word comes first, or dots follow it: "Truck loading planner" is a title. @param {string} text */
function saysOnlyLoading(text) {
  return text.length < 36 && !/[\d,:!?]/.test(text.replace(/\d+ ?%/, "")) && says(/[.…]$|^please/i.test(text) ? text : text.split(" ")[0], "loading");
}

/**
 * `empty`: nothing at all. `shell`: only what surrounds every view.
 * @param {Element[]} all
 * @param {string} text
 */
export function fillOf(all, text) {
  if (saysOnlyLoading(squeeze(text))) return "loading";
  const main = document.querySelector("main, [role=main]");
  const isContent = (/** @type {Element} */ element) => (main ? main.contains(element) && !element.closest("nav, [role=tablist]") : !element.closest(SHELL));
  if (all.some((element) => isContent(element) && showsSomething(element))) return "content";
  return all.some(showsSomething) ? "shell" : "empty";
}

/** Why the page is an error page, if it is one. @param {string} text */
export function troubleOf(text) {
  const headings = [...document.querySelectorAll("h1, h2, [role=alert]")].map((heading) => heading.textContent).join("\n");
  if (text.length < 1500 && (/^\s*(error )?404\b/im.test(headings) || says(headings, "not_found"))) return "not_found";
  if (text.length < 100 && /^\s*(404|not found|cannot get)\b/i.test(text)) return "not_found";
  return says(`${headings}\n${text.slice(0, 3000)}`, "apology") ? "apology" : null;
}

/** @param {Element[]} all */
export function brokenImages(all) {
  const images = /** @type {HTMLImageElement[]} */ (all.filter((element) => element.localName === "img"));
  return images.filter((image) => image.complete && image.naturalWidth === 0 && image.getAttribute("src") && image.checkVisibility()).slice(0, 10).map((image) => __vibeproof.shorten(image.src, 200));
}

/** By how many pixels the page scrolls sideways, and the first thing that sticks out. @param {Element[]} all */
export function overflowOf(all) {
  const { scrollWidth, clientWidth } = document.documentElement;
  const clips = (/** @type {Element | null} */ element) => element !== null && getComputedStyle(element).overflowX !== "visible";
  if (scrollWidth <= clientWidth + 2 || [document.documentElement, document.body].some((root) => root && /hidden|clip/.test(getComputedStyle(root).overflowX))) return null;
  const culprit = all.find((element) => {
    if (element.getBoundingClientRect().right + scrollX <= clientWidth + 2) return false;
    for (let outer = element.parentElement; outer && outer !== document.body; outer = outer.parentElement) if (clips(outer)) return false;
    return true;
  });
  return { pixels: scrollWidth - clientWidth, culprit: culprit ? `<${culprit.localName}> ${__vibeproof.shorten(squeeze(culprit.textContent), 40)}`.trim() : "" };
}
