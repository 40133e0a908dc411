// Numbers and times as people say them.

/** @param {number} usd */
export function money(usd) {
  if (usd > 0 && usd < 0.005) return "<$0.01";
  return `$${usd.toFixed(2)}`;
}

/** What was paid, with the relay's estimate apart. @param {{ cost_usd: number, cost_estimated?: boolean, relayed_usd?: number }} sum */
export function cost({ cost_usd, cost_estimated, relayed_usd }) {
  if (!relayed_usd) return `${cost_estimated ? "about " : ""}${money(cost_usd)}`;
  return `${money(Math.max(0, cost_usd - relayed_usd))} (about ${money(cost_usd)} at API prices)`;
}

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {number} number @param {string} one */
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {string | number} time */
export function ago(time) {
  const seconds = (Date.now() - new Date(time).getTime()) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? RELATIVE.format(-Math.floor(seconds / unit[1]), unit[0]) : "just now";
}

/** `dead_control` as `Dead control`. @param {string} name */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");
}
