// Pictures and a spec that go with a request: chosen, pasted or dropped.
import { button, chip, guarded } from "./controls.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

const MOST_IMAGES = 4;
const LARGEST_IMAGE = 3 << 20;
const LONGEST_SIDE = 2000;
const LONGEST_SIDE_TAKEN = 8000;
const LARGEST_SPEC = 1 << 20;
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"];

/** Asks for files with the browser's own chooser. @param {import("./dom.js").Attributes} options @param {(files: File[]) => unknown} use */
export function chooseFiles(options, use) {
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "file", hidden: true, ...options, oncancel: () => input.remove() });
  input.addEventListener(
    "change",
    guarded(() => (input.remove(), use([...(input.files ?? [])]))),
  );
  document.body.appendChild(input).click();
}

/** A photo or a screenshot of a large screen is often more than models take. @param {Blob} image */
async function shrunk(image) {
  // The server says what is wrong with a file that does not decode.
  const picture = image.type === "image/svg+xml" ? null : await createImageBitmap(image).catch(() => null);
  if (!picture || (image.size <= LARGEST_IMAGE && Math.max(picture.width, picture.height) <= LONGEST_SIDE_TAKEN)) return image;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = new OffscreenCanvas(picture.width * scale, picture.height * scale);
  canvas.getContext("2d")?.drawImage(picture, 0, 0, canvas.width, canvas.height);
  // WebP keeps the transparent parts of a logo.
  return canvas.convertToBlob({ type: image.type === "image/jpeg" ? "image/jpeg" : "image/webp", quality: 0.9 });
}

/** @param {File} file */
async function utf8(file) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8. Save it as UTF-8, and attach it again.`);
  }
}

/** An entry of an order's `images`. @param {{ name: string, url: string }} image */
export const encodeImage = ({ name, url }) => `data:;name=${encodeURIComponent(name)};base64${url.slice(url.indexOf(","))}`;

/** @param {Blob} blob @returns {Promise<string>} */
export function dataUrl(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result)));
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsDataURL(blob);
  });
}

/** @param {{ takesSpec: boolean }} options */
export function attachments({ takesSpec }) {
  /** @type {{ name: string, url: string }[]} */
  let images = [];
  /** @type {{ name: string, text: string } | null} */
  let spec = null;
  const chips = h("div", "row");

  function draw() {
    const pictures = images.map((image) =>
      chip(
        h("img", { src: image.url, alt: "" }),
        image.name,
        () => ((images = images.filter((other) => other !== image)), draw()),
      ),
    );
    fill(chips, pictures, spec && chip(icon("file"), spec.name, () => ((spec = null), draw())));
  }

  /** @param {File[]} files */
  async function add(files) {
    for (const file of files) {
      if (IMAGE_TYPES.includes(file.type)) {
        if (images.length >= MOST_IMAGES) throw new Error(`At most ${MOST_IMAGES} pictures can go with a request.`);
        images.push({ name: file.name, url: await dataUrl(await shrunk(file)) });
      } else if (takesSpec && /\.(md|markdown|txt)$/i.test(file.name)) {
        if (file.size > LARGEST_SPEC) throw new Error(`${file.name} is over 1 MB, which is too long for a spec.`);
        spec = { name: file.name, text: await utf8(file) };
      } else
        throw new Error(
          `${file.name} is not a PNG, JPEG, GIF, WebP or SVG image${takesSpec ? ", or a Markdown spec" : ""}.`,
        );
      draw();
    }
  }

  /** Takes what is pasted into the form or dropped on it. @param {HTMLFormElement} form */
  function listenTo(form) {
    /** @param {Event} event @param {DataTransfer | null} data */
    const take = (event, data) => {
      form.classList.remove("dropping");
      const files = [...(data?.files ?? [])];
      if (files.length === 0) return;
      event.preventDefault();
      void guarded(() => add(files))(event);
    };
    // Word processors put a picture of the text beside the text.
    form.addEventListener(
      "paste",
      (event) => event.clipboardData?.types.includes("text/rtf") || take(event, event.clipboardData),
    );
    form.addEventListener("drop", (event) => take(event, event.dataTransfer));
    form.addEventListener("dragover", (event) => (event.preventDefault(), form.classList.add("dropping")));
    form.addEventListener("dragleave", () => form.classList.remove("dropping"));
  }

  return {
    chips,
    listenTo,
    imageButton: (/** @type {string} */ look) =>
      button("Picture", () => chooseFiles({ accept: IMAGE_TYPES.join(), multiple: true }, add), {
        icon: "image",
        look,
      }),
    specButton: () =>
      button("Spec", () => chooseFiles({ accept: ".md,.markdown,.txt" }, add), { icon: "file", look: "quiet small" }),
    images: () => images.map(encodeImage),
    spec: () => spec,
    clear: () => (([images, spec] = [[], null]), draw()),
  };
}
