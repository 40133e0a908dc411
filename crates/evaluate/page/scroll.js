// Scrolls what takes up most of the screen to a share of its length, and gives that length in screens.
// oxlint-disable-next-line no-unused-expressions -- the caller applies this function.
(/** @type {number} */ share) => {
  const scrolls = (/** @type {Element} */ element) =>
    element.scrollHeight > element.clientHeight + 1 &&
    element.clientWidth * element.clientHeight > (innerWidth * innerHeight) / 3 &&
    /auto|scroll/.test(getComputedStyle(element).overflowY);
  // Only what lies under the screen's centre counts, so an open dialog wins over the page behind it.
  let box = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  while (box && (box === document.body || !scrolls(box))) box = box.parentElement;
  box ??= document.scrollingElement;
  if (!box) return 1;
  box.scrollTo({ top: share * (box.scrollHeight - box.clientHeight), behavior: "instant" });
  return box.scrollHeight / Math.max(box.clientHeight, 1);
};
