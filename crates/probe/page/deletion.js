// Whether a deletion took anything off the page.
import { drawnElements, hashText, storedText } from "./fingerprint.js";
import { ownText } from "./content.js";
import { says } from "./words.js";

/** These come and go by themselves. */
export const PASSING = "[role=menu], [role=status], [role=alert], [role=tooltip], [data-sonner-toast]";

/** Each text on show, with the classes around it: a row that is only struck out or faded has changed too. */
function shownTexts() {
  return drawnElements().flatMap((element) => {
    const text = ownText(element).trim() || (element.localName === "img" ? element.getAttribute("src") : Reflect.get(element, "value"));
    if (!text || !__vibeproof.isVisible(element)) return [];
    let look = 0;
    for (let outer = /** @type {Element | null} */ (element); outer && outer !== document.body; outer = outer.parentElement) look = hashText(outer.getAttribute("class") ?? "", look);
    return [{ text: String(text), key: `${look} ${text}`, passes: element.closest(PASSING) !== null }];
  });
}

/** @type {{ texts: ReturnType<typeof shownTexts>, stored: string } | undefined} */
let beforeDeletion;

export function markBeforeDeletion() {
  beforeDeletion = { texts: shownTexts(), stored: storedText() };
}

/** `gone`: something went. `explained`: the page has something to say, such as why it refuses. `claimed`: it says that it deleted. */
export function deletionOutcome() {
  if (beforeDeletion?.stored !== storedText()) return "gone";
  const added = Map.groupBy(shownTexts(), ({ key }) => key);
  for (const { key, passes } of beforeDeletion.texts) if (!added.get(key)?.pop() && !passes) return "gone";
  const message = [...added.values()].flat().map(({ text }) => text).join("\n");
  if (message === "") return "silent";
  return says(message, "deleted") && !says(message, "denies") ? "claimed" : "explained";
}
