// Tells a game's canvas from a chart's or a backdrop's.
import { KEY_EVENTS, PRESS_EVENTS, globalKeyHandlers, handlersOf, nearestHandlers } from "./wiring.js";
import { canvasPrint, drawnElements, hashText } from "./fingerprint.js";
import { drawnTexts } from "./activity.js";
import { meaningsOf } from "./words.js";

const INSTRUCTIONS = /\b(press|hit|tap|use) [←↑→↓]|[←↑] ?\/? ?[→↓]|\b(click|tap|mouse|drag)\b[^.\n]{0,25}\bto (jump|flap|shoot|fire|aim|move|steer|draw|paint)\b/i;
const GAME_KEYS = /arrow(up|down|left|right)|"Space"|Key[WASD]\b/i;

/** @param {Element[]} all */
export function mainCanvas(all) {
  const area = (/** @type {Element} */ element) => element.clientWidth * element.clientHeight;
  const canvases = all.filter((element) => element.localName === "canvas" && area(element) >= 150 * 100 && __vibeproof.isVisible(element));
  return /** @type {HTMLCanvasElement | undefined} */ (canvases.toSorted((a, b) => area(b) - area(a))[0]);
}

/**
 * `promised`: the page or its code says that input steers the canvas. `likely`: it only looks like a game.
 * @param {Element[]} all
 * @param {string} pageText
 */
export function gameOf(all, pageText) {
  const canvas = mainCanvas(all);
  if (!canvas || canvas.matches("[aria-hidden=true]") || getComputedStyle(canvas).pointerEvents === "none") return null;
  const text = [pageText, canvas.ariaLabel, ...drawnTexts].join("\n");
  const keyHandlers = globalKeyHandlers() + nearestHandlers(canvas, KEY_EVENTS);
  const meanings = meaningsOf(text);
  const isGame = meanings.includes("game");
  const keys = [...text.matchAll(/\b(?:[Pp]ress|[Hh]old|[Kk]ey|and|or) ([A-Z0-9])\b|\b([A-Z]) (?:to|key)\b/g)].map((found) => (found[1] ?? found[2]).toLowerCase());
  const promised = ((meanings.includes("steering") || INSTRUCTIONS.test(text)) && (isGame || Boolean(keyHandlers) || /\bto (draw|paint)\b/i.test(text))) || (isGame && GAME_KEYS.test(keyHandlers));
  if (!promised && !(isGame && /\bgame\b/i.test(text)) && !handlersOf(canvas, [...PRESS_EVENTS.slice(1, 2), "PointerDown"])) return null;
  return { promised, likely: isGame, keys: [...new Set(keys)].slice(0, 6) };
}

/** What a player sees. */
export function playPrint() {
  const canvases = /** @type {HTMLCanvasElement[]} */ (drawnElements().filter((element) => element.localName === "canvas"));
  return hashText(__vibeproof.text() + canvases.map(canvasPrint).join());
}
