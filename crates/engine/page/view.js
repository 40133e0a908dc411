// Runs before the app. It records the storage keys that the app reads, and describes what the page shows.
(() => {
  /** Attributes that change what a person sees. Ids and the references to them are left out. */
  const DRAWN =
    /^(class|style|src|href|title|alt|d|points|c?[xy]\d?|r|width|height|fill|transform|aria-(label|checked|pressed|selected|valuenow))$/;

  /** @type {Set<string>} */
  const keysRead = new Set();
  const getItem = Storage.prototype.getItem;
  Storage.prototype.getItem = function (key) {
    if (this === localStorage) keysRead.add(String(key));
    return getItem.call(this, key);
  };

  /** @param {Element} element */
  function drawingOf(element) {
    const drawn = [...element.attributes].filter(({ name }) => DRAWN.test(name)).map(({ value }) => value);
    const pixels = element instanceof HTMLCanvasElement ? element.toDataURL() : "";
    return [element.localName, ...drawn, Reflect.get(element, "checked"), pixels].join(" ");
  }

  Reflect.set(globalThis, "__vibeproofView", () => {
    const visible = [document.documentElement, ...document.querySelectorAll("body, body *")].filter((element) =>
      element.checkVisibility(),
    );
    const values = visible.filter((it) => it.matches("input, textarea, select")).map((it) => Reflect.get(it, "value"));
    return {
      text: [document.body.innerText, ...values].join("\n"),
      drawing: visible.map(drawingOf).join("\n"),
      keysRead: [...keysRead],
    };
  });
})();
