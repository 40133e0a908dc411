// Random numbers that repeat.
import { wrap } from "./outside.js";

let randomState = 0;

/** A counter passed through an integer hash. */
function nextRandom() {
  let bits = (randomState = (randomState + 0x9e3779b9) | 0);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** @param {number} seed */
export function seedRandom(seed) {
  randomState = seed;
  Math.random = nextRandom;
}

export function seedCrypto() {
  wrap(Crypto.prototype, "getRandomValues", (call) => {
    const array = call();
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.set(bytes.map(() => nextRandom() * 256));
    return array;
  });
  const digit = () => Math.floor(nextRandom() * 16).toString(16);
  wrap(Crypto.prototype, "randomUUID", () => "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx".replace(/x/g, digit));
}
