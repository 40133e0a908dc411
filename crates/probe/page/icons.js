// Says of a control with no words whether it must do something whenever it is pressed.

/** Like, star, edit, delete, close, tick, add, menu, settings, theme, notify, pin, copy and sound. Arrows and the like may be at their limit. */
const ACTION_SYMBOL = /^(?:[♥♡❤🤍★☆⭐👍👎✎✏🖊🗑×✕✖✗❌✓✔✅+➕☰⋮⋯⚙🌙☾☀🔔📌🔖📋🔊🔇])\ufe0f?$/u;
const HANDLER_HEAD = /^(async)?(function\w*)?\(?\w*\)?(=>)?\{?(\w+\.(preventDefault|stopPropagation)\(\)[;,])*(return)?|;?\}?$/g;
/** It names a function without calling it, drops a result, or hands one value on: `toggle`, `rows.filter(…)`, `setOpen(open)`. */
const ONE_PLAIN_STEP = /^([\w$.]+|[\w$.]+\.(filter|map|concat|slice)\(.*\)|[\w$]+\(([a-z_$][\w$]*|[[{]\.\.\.[\w$]+[\]}]|\(?([\w$]+)\)?=>\4)\))$/i;
/** It steps towards a limit, or looks before it acts. */
const MAY_HOLD_BACK = /\bif\b|&&|\|\||Math\.|[-+] ?1\b|\w\(\)/;

/**
 * A refresh, an arrow or an undo may rightly do nothing, and a drawing does not say which it is. Its place and its handler may.
 * @param {Element} element
 * @param {import("./controls.js").Control} control
 * @param {() => string} handler its source
 */
export function isActionIcon(element, { label, inRow }, handler) {
  if (label !== "" && !ACTION_SYMBOL.test(label)) return false;
  const isBesideField = element.parentElement?.querySelector("input:not([type=checkbox], [type=radio]), textarea");
  const isOnKeypad = () => [...document.querySelectorAll("button")].some((key) => key.textContent?.trim() === "=");
  if (isBesideField || (/[×+]/.test(label) && isOnKeypad())) return false;
  if (label !== "") return true;
  // The probe does not drag, so a button that undoes a stroke or a pan has had nothing to do.
  if (document.querySelector("canvas")) return false;
  const body = handler().replace(/\s/g, "").replace(HANDLER_HEAD, "");
  return ONE_PLAIN_STEP.test(body) || (inRow && !MAY_HOLD_BACK.test(body));
}
