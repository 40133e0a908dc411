// What a person has typed and not sent, kept for this tab through a reload, Back and a restart of the server.

/** Fills `field` with its draft, and returns the way to forget that. @param {HTMLTextAreaElement} field @param {string} name */
export function keepDraft(field, name) {
  const key = `draft:${name}`;
  field.value = sessionStorage.getItem(key) ?? field.value;
  field.addEventListener("input", () => sessionStorage.setItem(key, field.value));
  return () => sessionStorage.removeItem(key);
}
