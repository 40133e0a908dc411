// Colours source code. It only has to look right, on half-written code too, so it is one pattern and no parser.
import { h } from "./dom.js";

const KEYWORDS =
  "as async await break case catch class const continue default else export extends false finally for from function " +
  "if import in interface let new null of return switch throw true try type typeof undefined while";

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>(?<!:)//.*|/\*.*?(?:\*/|$)|^\s*\*(?: |/|$).*)`,
    String.raw`(?<string>"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])*'|\x60[^\x60]*\x60)`,
    String.raw`(?<tag>(?<=(?<!\w)<|</)[A-Za-z][\w.]*)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b(?![=:-]))`,
    String.raw`(?<number>\b\d[\d_.]*\b)`,
    String.raw`(?<call>\b[A-Za-z_]\w*(?=\()|\b[a-z][\w-]*(?==["{]))`,
  ].join("|"),
  "g",
);

const LONGEST_COLOURED_LINE = 1000;

/** @param {string} line */
export function coloured(line) {
  if (line.length > LONGEST_COLOURED_LINE) return [line];
  /** @type {(string | HTMLElement)[]} */
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name] !== undefined);
    parts.push(line.slice(end, match.index), h("span", `code-${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}

/** @param {string} text @param {number | string} number @param {string} [look] */
export function codeLine(text, number, look = "") {
  return h("div", { class: `line ${look}`, "data-number": number }, h("span", "", coloured(text)));
}
