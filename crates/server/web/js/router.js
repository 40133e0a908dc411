// Moves between pages without loading the document again.

/** @type {() => void} */
let show = () => {};

/** @param {string} url @param {{ replace?: boolean }} [options] */
export function navigate(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  show();
}

/** Changes one parameter of the address, and nothing on the page. @param {string} name @param {string} value */
export function remember(name, value) {
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
}

/** @param {string} name */
export const recall = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** The server must see these: one may start a run, and the others are not pages. */
const SERVED = /^\/(create\/|api\/|metrics$)/;

/** @param {() => void} showPage */
export function startRouter(showPage) {
  show = showPage;
  addEventListener("popstate", show);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || event.defaultPrevented;
    if (!link || modified || link.target || link.origin !== location.origin || SERVED.test(link.pathname)) return;
    event.preventDefault();
    navigate(link.href);
  });
  show();
}
