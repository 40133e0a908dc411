// The File System Access pickers, which the driver cannot answer, on top of a file field and a download.
import { wrap } from "./outside.js";

/** Its methods are on the prototype, so that an app can store it in IndexedDB as it can a real handle. */
class PickedFile {
  kind = "file";

  /** @param {File} file */
  constructor(file) {
    this.file = file;
    this.name = file.name;
  }

  async getFile() {
    return this.file;
  }

  async queryPermission() {
    return "granted";
  }

  async requestPermission() {
    return "granted";
  }

  /** What is written is reported as a download once the stream is closed. */
  async createWritable() {
    /** @type {BlobPart[]} */
    const parts = [];
    const write = async (/** @type {any} */ chunk) => void parts.push(chunk?.type === "write" ? chunk.data : chunk);
    const close = async () => {
      this.file = new File(parts, this.name, { type: this.file.type });
      Object.assign(document.createElement("a"), { href: URL.createObjectURL(this.file), download: this.name }).click();
    };
    return Object.assign(new WritableStream({ write, close }), { write, close });
  }
}

/** @type {HTMLInputElement | undefined} Held so that it is not collected while its chooser is open. */
let pickerField;

export function replaceFilePickers() {
  wrap(window, "showOpenFilePicker", () => {
    const field = (pickerField = Object.assign(document.createElement("input"), { type: "file" }));
    pickerField.click();
    return new Promise((resolve) => {
      field.addEventListener("change", () => resolve([...(field.files ?? [])].map((file) => new PickedFile(file))));
    });
  });
  wrap(window, "showSaveFilePicker", async (_call, _self, [options]) => {
    return new PickedFile(new File([], options?.suggestedName ?? "Untitled"));
  });
}
