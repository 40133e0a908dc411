// Chooses the page for the address, and shows it once it is ready.
import { hasStatus } from "./api.js";
import { appPage } from "./app/page.js";
import { createPage } from "./pages/create.js";
import { homePage } from "./pages/home.js";
import { missingPage, signInPage, troublePage } from "./pages/interruptions.js";
import { notesPage } from "./pages/notes.js";
import { statsPage } from "./pages/stats.js";
import { startRouter } from "./router.js";
import { fill } from "./ui/dom.js";
import { toasts } from "./ui/toast.js";

/** @param {AbortSignal} leaving */
async function choosePage(leaving) {
  const [, section, ...rest] = location.pathname.split("/");
  // A browser leaves a typed % as it is.
  const name = decodeURIComponent(rest.join("/").replace(/%(?![\da-f]{2})/gi, "%25"));
  if (section === "create" && name) return createPage(name, leaving);
  if (section === "apps" && rest.length === 1 && name) return appPage(name, leaving);
  if (location.pathname === "/notes") return notesPage();
  if (location.pathname === "/stats") return statsPage();
  return location.pathname === "/" ? homePage(leaving) : missingPage();
}

/** @param {unknown} error */
function explain(error) {
  if (hasStatus(error, 401)) return signInPage();
  return hasStatus(error, 404) ? missingPage() : troublePage(error);
}

let visit = new AbortController();

startRouter(async () => {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const page = await choosePage(signal).catch(explain);
  if (signal.aborted) return;
  const arrivedBefore = document.querySelector("main") !== null;
  fill(document.body, page, toasts);
  scrollTo(0, 0);
  // Focus would otherwise be lost with the page that had it.
  const start = document.querySelector("[data-autofocus]") ?? (arrivedBefore && document.querySelector("main"));
  if (start instanceof HTMLElement) start.focus({ preventScroll: true });
});
