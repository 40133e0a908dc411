// Calls into Rust. Bytes travel as binary strings, with one character for each.

/** @type {(call: string) => string} */
const callHost = Reflect.get(globalThis, "vibeproofHost");

/** @param {string} name @param {unknown} input @returns {any} */
export function host(name, input = null) {
  const { value, error } = JSON.parse(callHost(JSON.stringify({ [name]: input })));
  if (error !== undefined) throw new TypeError(error);
  return value;
}

/** @param {unknown} content text, or any kind of buffer @returns {string} */
export function toBinary(content) {
  if (content instanceof ArrayBuffer) content = new Uint8Array(content);
  if (!ArrayBuffer.isView(content)) return unescape(encodeURIComponent(String(content).toWellFormed()));
  const bytes = new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return binary;
}

/** @param {string} binary */
export const toBytes = (binary) => Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
