// The colours that an element is drawn in, and what a person calls them.
import { parentOf, styleOf } from "./tree.js";

/** The hues of each basic colour, in degrees. Neighbours overlap, as people's names for them do. */
const HUES = Object.entries({
  red: [340, 376],
  orange: [14, 45],
  yellow: [40, 70],
  green: [68, 180],
  blue: [175, 255],
  purple: [250, 305],
  pink: [295, 352],
});

/**
 * Paints CSS colours over each other. A canvas reads every notation, `oklch` included.
 * @param {string[]} layers from the bottom up
 */
function blend(layers) {
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
  );
  for (const layer of layers) {
    canvas.fillStyle = layer;
    canvas.fillRect(0, 0, 1, 1);
  }
  return [...canvas.getImageData(0, 0, 1, 1).data];
}

/** @param {number[]} rgb @returns {string[]} */
function colorNames([red, green, blue]) {
  const [most, least] = [Math.max(red, green, blue), Math.min(red, green, blue)];
  const [chroma, lightness] = [most - least, (most + least) / 510];
  const saturation = chroma / (255 - Math.abs(most + least - 255));
  if (chroma < 10 || most < 45 || (chroma < 45 && saturation < 0.35)) {
    const shades = { black: lightness < 0.2, white: lightness > 0.94, gray: lightness > 0.15 && lightness < 0.98 };
    return Object.entries(shades).flatMap(([name, fits]) => (fits ? [name] : []));
  }
  const hue = ((Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI + 360) % 360;
  const names = HUES.filter(([, [from, to]]) => (hue >= from && hue < to) || hue + 360 < to).map(([name]) => name);
  if (hue > 10 && hue < 45 && lightness < 0.4) names.unshift("brown");
  if (names.includes("red") && lightness > 0.8) names.push("pink");
  return names;
}

/** @param {string[]} layers @returns {string[]} its `#rrggbb`, then its names */
function describeColor(layers) {
  const rgb = blend(["white", ...layers]).slice(0, 3);
  return [`#${rgb.map((part) => part.toString(16).padStart(2, "0")).join("")}`, ...colorNames(rgb)];
}

/** @param {Element} element @returns {{ color: string[], background: string[] | null }} null for an image or gradient */
export function colorsOf(element) {
  const own = styleOf(element);
  const paint = "ownerSVGElement" in element && [own.fill, own.stroke].find((it) => CSS.supports("color", it));
  const layers = [];
  let hasImage = false;
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) {
    const { backgroundColor, backgroundImage } = styleOf(outer);
    layers.unshift(backgroundColor);
    hasImage ||= backgroundImage !== "none";
    if (blend([backgroundColor])[3] === 255) break;
  }
  return { color: describeColor([...layers, paint || own.color]), background: hasImage ? null : describeColor(layers) };
}
