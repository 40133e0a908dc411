// `/create/<path>`: the app there, or a question if the visit did not start one.
import { get, post } from "../api.js";
import { appPage } from "../app/page.js";
import { navigate } from "../router.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { money } from "../ui/format.js";
import { layout } from "./layout.js";

/** @param {string} request @param {AbortSignal} leaving */
export async function createPage(request, leaving) {
  const { app, title } = await get("lookup", { request });
  if (app) return appPage(app.id, leaving);

  /** @type {import("../types.js").Setup} */
  const setup = await get("setup");
  const price = setup.relay
    ? "You will be asked to pass prompts to a model."
    : `That calls a model, and may cost up to ${money(setup.caps.run_usd)}.`;
  const generate = () => post("apps", { request }).then(() => navigate(location.href, { replace: true }));
  const question = h(
    "div",
    "card stack",
    h("h1", "", "Make this app?"),
    h("p", "mono quoted", request),
    h("p", "muted", `It does not exist yet, and nothing starts until you say so. ${price}`),
    h(
      "div",
      "row end",
      h("a", { class: "button", href: "/" }, "Not now"),
      button("Make it", generate, { icon: "arrow", look: "primary" }),
    ),
  );
  return layout(title, "narrow", question);
}
