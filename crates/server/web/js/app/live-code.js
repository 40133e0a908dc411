// A model's reply as it streams in. Only the last line is ever drawn again, so a long reply stays smooth.
import { scroller } from "../ui/controls.js";
import { eachFrame, fill, following, h } from "../ui/dom.js";
import { codeLine, coloured } from "../ui/highlight.js";
import { icon } from "../ui/icons.js";

const TICKER_LINES = 6;

/** The whole reply, with a heading for each file. */
export function liveCode() {
  const element = scroller("The reply so far", "code");
  let [reply, drawnTo, lineNumber] = ["", 0, 0];
  let unfinished = h("div");

  /** @param {string} text */
  function finishedLine(text) {
    const fence = /^\s*```+(.*)/.exec(text);
    if (!fence) return lineNumber > 0 ? codeLine(text, lineNumber++) : h("div", "line prose", text);
    const name = fence[1]?.trim().split(/\s+/).at(-1);
    lineNumber = name || lineNumber === 0 ? 1 : 0;
    return name ? h("div", "line file", icon("file"), name) : h("div");
  }

  const draw = eachFrame(() =>
    following(element, () => {
      const lines = reply.slice(drawnTo).split("\n");
      const last = lines.pop() ?? "";
      drawnTo = reply.length - last.length;
      unfinished.remove();
      for (const line of lines) element.append(finishedLine(line));
      unfinished = element.appendChild(codeLine(last, lineNumber || "", "writing"));
    }),
  );

  /** @param {string} text all of the reply so far */
  function show(text) {
    if (!text.startsWith(reply)) {
      [drawnTo, lineNumber] = [0, 0];
      fill(element);
    }
    reply = text;
    draw();
  }

  return { element, show };
}

/** The last few lines of a reply. @param {string} reply */
export function ticker(reply) {
  const lines = reply.slice(-2000).split("\n").slice(-TICKER_LINES);
  return h(
    "div",
    { class: "watch ticker", "aria-hidden": true },
    lines.map((line) => h("div", "", coloured(line))),
  );
}
