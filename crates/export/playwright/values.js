// Variables, numbers and addresses, read as Vibeproof reads them.
import { test } from "@playwright/test";

/** A relation, then operands with operators between them: `[">", "5", "+", "2"]`. @typedef {string[]} Comparison */

/** What `remember` has saved in this test. @type {Map<string, string>} */
export const saved = new Map();

/** Fills in `${unique}`, `${env.NAME}` and `${saved.NAME}`. @param {string} text */
export function expand(text) {
  return text.replace(/\$\{\s*(?:unique|(env|saved)\.([\p{L}\p{N}_]+))\s*\}/gu, (variable, scope, name) => {
    if (!scope) return `u${process.pid}${test.info().testId.slice(-6)}`;
    const value = scope === "env" ? process.env[name] : saved.get(name);
    if (value === undefined) throw new Error(`${variable} is not set.`);
    return value;
  });
}

const SIGN = String.raw`((?:^|[^\p{L}\p{N}])[\-−]\p{Sc}?)?`;
const DIGITS = String.raw`\d+(?::[0-5]\d){1,2}(?:\.\d+)?|\d{1,3}(?:[\u00a0\u202f'’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\B\.\d+`;
const NUMBER = new RegExp(`${SIGN}(${DIGITS})`, "gv");

/** @param {string} digits @returns {number} NaN if the separators do not make one number */
function readDigits(digits) {
  const [, before = digits, mark = "", after = ""] = /^(.*)([.,])(\d+)$/.exec(digits) ?? [];
  // `1,200` is read the English way.
  const isWhole = !mark || before.includes(mark) || (mark === "," && after.length === 3 && /^(?!0$)\d+$/.test(before));
  const [whole, fraction] = isWhole ? [digits, ""] : [before, after];
  return /^\d*((\D\d{2,3})*\D\d{3})?$/.test(whole) ? Number(`0${whole.replace(/\D/g, "")}.${fraction}0`) : NaN;
}

/** The one number in a text: `$1,200.50` and `1.200,50 €` are 1200.5, and `1:30` is 90. @param {string} text */
export function readNumber(text) {
  const found = [...text.matchAll(NUMBER)];
  const [, sign, digits = "none"] = found.length === 1 ? found[0] : [];
  const size = digits.includes(":") ? digits.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) : readDigits(digits);
  if (Number.isNaN(size)) throw new Error(`"${text}" does not hold exactly one number.`);
  return sign ? -size : size;
}

/** @param {number} number @param {Comparison} comparison */
export function meets(number, [relation, ...terms]) {
  let [sum, product] = [0, readNumber(terms[0])];
  for (let at = 1; at < terms.length; at += 2) {
    const [operator, operand] = [terms[at], readNumber(terms[at + 1])];
    if (operator === "*" || operator === "/") product *= operator === "*" ? operand : 1 / operand;
    else [sum, product] = [sum + product, operator === "-" ? -operand : operand];
  }
  const value = sum + product;
  if (!Number.isFinite(value)) return false;
  if (Math.abs(number - value) <= Math.max(1e-9, Math.abs(value) * 1e-14)) return ["=", "<=", ">="].includes(relation);
  return relation === "!=" || relation.startsWith(number < value ? "<" : ">");
}

/** @param {string} text @param {string} pattern `*` stands for any text */
export function globMatches(text, pattern) {
  const parts = pattern.split("*").map((part) => part.replace(/[.+?^${}()|[\]\\]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s").test(text);
}

/** The origin, query and fragment count only if the pattern has them. @param {string} address @param {string} pattern */
export function addressMatches(address, pattern) {
  const decode = (/** @type {string} */ text) =>
    text.replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString());
  const same = (/** @type {string} */ found, /** @type {string} */ wanted) =>
    globMatches(decode(found), decode(wanted)) ||
    globMatches(decode(found).replace(/\/+$/, ""), decode(wanted).replace(/\/+$/, ""));
  const { origin, pathname, search, hash } = new URL(address);
  const [, place, query, fragment] = /^([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/s.exec(pattern) ?? [];
  const found = place.includes("://") ? origin + pathname : pathname;
  return (
    (!place || same(found, place) || same(found.replace(/^\/+/, ""), place)) &&
    (query === undefined || same(search.slice(1), query)) &&
    (fragment === undefined || same(hash.slice(1), fragment))
  );
}
