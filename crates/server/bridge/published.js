// Runs first in every published app: reports errors, and moves a page that has become outdated to the live version.
(() => {
  const version = Number(document.currentScript?.dataset.version);
  const MOST_REPORTS = 5;
  /** @type {Set<string>} */
  const reported = new Set();

  /** The server keeps only the words that are in the app's code. @param {unknown} thrown */
  function report(thrown) {
    const frames = thrown instanceof Error ? (thrown.stack ?? "").split("\n").filter((line) => line.includes(location.origin)) : [];
    const error = [String(thrown).slice(0, 500), ...frames.slice(0, 8)].join("\n");
    if (reported.has(error) || reported.size >= MOST_REPORTS) return;
    reported.add(error);
    navigator.sendBeacon("/__vibeproof/errors", JSON.stringify({ version, error }));
  }
  // An error with no file of the app is a browser extension's.
  addEventListener("error", (event) => event.filename?.startsWith(location.origin) && report(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => report(event.reason));

  // These are what the back end answers when a migration has taken away a column or a function.
  const MISSING = /"code":"(42703|42883|42P01|PGRST20\d)"/;
  const ownFetch = fetch;
  window.fetch = async (...given) => {
    const response = await ownFetch(...given);
    const live = Number(response.headers.get("x-vibeproof-version") ?? version);
    if (!response.ok && live !== version && MISSING.test(await response.clone().text())) location.reload();
    return response;
  };
})();
