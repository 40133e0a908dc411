// What stands around a page.
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { seal } from "../ui/status.js";

/** @import { Child } from "../ui/dom.js" */

/** @param {string} title */
export function setTitle(title) {
  document.title = title ? `${title} · Vibeproof` : "Vibeproof";
}

export const brand = () =>
  h("a", { class: "brand", href: "/", "aria-label": "Vibeproof home" }, seal(24), h("span", "", "Vibeproof"));

/** @returns {HTMLButtonElement} */
export function themeButton() {
  const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  const change = () => {
    localStorage.setItem("theme", next);
    document.documentElement.dataset.theme = next;
    const other = themeButton();
    control.replaceWith(other);
    other.focus();
  };
  const control = button(`Use the ${next} theme`, change, {
    icon: next === "dark" ? "moon" : "sun",
    look: "quiet icon-only theme",
  });
  return control;
}

const SECTIONS = { "/": "Apps", "/notes": "Notes", "/stats": "Statistics" };

/** @param {string} title @param {string} look @param {Child[]} content */
export function layout(title, look, ...content) {
  setTitle(title);
  const links = Object.entries(SECTIONS).map(([href, label]) =>
    h("a", { class: "button quiet", href, "aria-current": href === location.pathname && "page" }, label),
  );
  const bar = h("header", "bar", brand(), h("nav", { "aria-label": "Sections" }, links), themeButton());
  return [bar, h("main", { class: `page ${look}`, tabindex: -1 }, ...content)];
}
