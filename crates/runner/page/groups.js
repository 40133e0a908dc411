// Gives selectors for what has no role or no name: cards, rows and bare icons. Each is [selector, count, first text].
(() => {
  const MOST = 4;
  /** @param {Element} element */
  const words = (element) => (element.textContent ?? "").replace(/\s+/g, " ").trim();

  /** The shortest selector, of classes that these share, that matches no other element. @param {Element[]} members */
  function selectorOf(members) {
    const [first] = members;
    const plain = (/** @type {Element | null} */ element) => [...(element?.classList ?? [])].filter((name) => /^[a-z][\w-]*$/i.test(name));
    const shared = plain(first).filter((name) => members.every((member) => member.classList.contains(name)));
    const pairs = (/** @type {string[]} */ names) => names.flatMap((one, at) => names.slice(at + 1).map((other) => `.${one}.${other}`));
    const choices = (/** @type {string[]} */ names) => [...names.map((name) => `.${name}`), ...pairs(names.slice(0, 8))];
    const inParent = choices(plain(first.parentElement)).map((parent) => `${parent} > ${first.localName}`);
    return [...choices(shared), ...inParent].find((selector) => document.querySelectorAll(selector).length === members.length && members.every((member) => member.matches(selector)));
  }

  /** @type {{ members: Element[], selector: string | undefined }[]} */
  const groups = [];
  for (const parent of document.querySelectorAll("body *:not(nav *, form *, footer *, svg *)")) {
    const members = [...parent.children].filter((child) => child.checkVisibility());
    const [first] = members;
    if (members.length < 2 || !first.matches("div, a, section") || first.hasAttribute("role")) continue;
    const isAlike = (/** @type {Element} */ member) => member.localName === first.localName && member.classList[0] === first.classList[0];
    const isRich = (/** @type {Element} */ member) => member.querySelectorAll("*").length > 1 && words(member) !== "";
    const isNested = groups.some((group) => group.members.length > 3 && group.members.some((member) => member.contains(parent)));
    if (!isNested && members.every((member) => isAlike(member) && isRich(member))) groups.push({ members, selector: selectorOf(members) });
  }
  const bare = [...document.querySelectorAll("button:not([aria-label], [title]):has(svg[class])")].filter((button) => button.checkVisibility() && !words(button));
  // An icon library names each icon in a class that extends its own.
  const iconOf = (/** @type {Element} */ button) => [...(button.querySelector("svg[class]")?.classList ?? [])].find((name, _, all) => /^[\w-]+$/.test(name) && name.startsWith(`${all[0]}-`));
  const icons = [...new Set(bare.map(iconOf))].filter(Boolean).map((icon) => `button:has(.${icon})`);
  const cards = groups
    .filter(({ selector }) => selector)
    .toSorted((one, other) => other.members.length - one.members.length)
    .slice(0, MOST)
    .map(({ members, selector }) => [selector, members.length, Reflect.get(members[0], "innerText")]);
  return [...cards, ...icons.slice(0, 8).map((selector) => [selector, document.querySelectorAll(selector).length, ""])];
})();
