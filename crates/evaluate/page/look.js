// All that decides how the page looks, as one text to be hashed. Screenshots of one page can differ in their bytes.
(() => {
  /** What another origin supplied cannot be read. @param {() => string} read */
  const orNothing = (read) => {
    try {
      return read();
    } catch {
      return "";
    }
  };
  const rules = [...document.styleSheets, ...document.adoptedStyleSheets].map((sheet) => orNothing(() => [...sheet.cssRules].map((rule) => rule.cssText).join()));
  const drawings = [...document.querySelectorAll("canvas")].map((canvas) => orNothing(() => canvas.toDataURL()));
  return [document.body.outerHTML, ...rules, ...drawings].join();
})();
