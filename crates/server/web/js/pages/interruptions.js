// The pages that stand in for another: signing in, not found, and trouble.
import { post } from "../api.js";
import { navigate } from "../router.js";
import { button, guarded, messageOf } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { layout } from "./layout.js";

const showAgain = () => navigate(location.href, { replace: true });
const homeLink = () => h("a", { class: "button", href: "/" }, "All apps");

export function signInPage() {
  const token = h("input", {
    class: "field",
    type: "password",
    required: true,
    autocomplete: "current-password",
    "data-autofocus": true,
  });
  const form = h(
    "form",
    { class: "card stack", onsubmit: guarded(() => post("session", { token: token.value }).then(showAgain)) },
    h("h1", "", "Sign in"),
    h("p", "muted", "This studio needs its access token. Whoever started the server has it."),
    h("label", "stack tight", h("b", "", "Access token"), token),
    h("div", "row end", button("Sign in", "submit", { look: "primary" })),
  );
  return layout("Sign in", "narrow", form);
}

export function missingPage() {
  const text = h("p", "muted", "There is no page at this address. If it was an app, it may have been deleted.");
  return layout(
    "Not found",
    "narrow",
    h("div", "card stack", h("h1", "", "Nothing here"), text, h("div", "row end", homeLink())),
  );
}

/** @param {unknown} error */
export function troublePage(error) {
  const actions = h("div", "row end", homeLink(), button("Try again", showAgain, { look: "primary" }));
  return layout(
    "Trouble",
    "narrow",
    h("div", "card stack", h("h1", "", "That did not work"), h("p", "muted", messageOf(error)), actions),
  );
}
