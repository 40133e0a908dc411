// The relay by copy and paste: the person carries each prompt to a model, and its reply back.
import { get, post } from "../api.js";
import { button, copyButton, guarded } from "../ui/controls.js";
import { openDialog, screenshot } from "../ui/dialog.js";
import { eachFrame, h } from "../ui/dom.js";
import { keepDraft } from "../ui/drafts.js";

/** @typedef {{ id: string, run: string, role: string, topic: string | null, images: number }} WaitingPrompt */

/** @type {Record<string, string>} */
const TASKS = {
  plan: "write the spec",
  generate: "write the app",
  fix: "change the app",
  evaluate: "check the app",
  learn: "note the lesson",
};

/** A card for each prompt that waits. Something else may answer one, such as a coding agent.
 * @param {import("./workspace.js").Workspace} workspace @param {string} run */
export function relayCards(workspace, run) {
  const element = h("div", "stack");
  /** @type {Map<string, HTMLElement>} */
  const cards = new Map();

  async function load() {
    /** @type {WaitingPrompt[]} */
    const waiting = (await get("relay")).filter((/** @type {WaitingPrompt} */ prompt) => prompt.run === run);
    for (const [id, card] of cards) {
      if (waiting.some((prompt) => prompt.id === id)) continue;
      cards.delete(id);
      card.remove();
    }
    for (const prompt of waiting.filter(({ id }) => !cards.has(id))) {
      const { text } = await get(`relay/${prompt.id}`);
      cards.set(prompt.id, element.appendChild(relayCard(prompt, text, refresh)));
    }
    workspace.awaitsRelay = cards.size > 0;
    workspace.announce();
  }

  // A prompt may be answered between the two reads. The event that says so brings another refresh.
  let loading = Promise.resolve();
  const refresh = eachFrame(() => void (loading = loading.then(load).catch(() => {})));
  return { element, refresh };
}

/** @param {WaitingPrompt} prompt @param {string} text @param {() => void} onAnswered */
function relayCard({ id, run, role, topic, images }, text, onAnswered) {
  const reply = h("textarea", {
    class: "field mono",
    rows: 4,
    required: true,
    "aria-label": "The model's reply",
    placeholder: "Paste the whole reply here",
  });
  // A restart gives the same prompt another id.
  const forgetDraft = keepDraft(reply, `reply:${run}:${role}:${topic}`);
  const read = () => {
    const whole = h("textarea", { class: "field mono", rows: 24, readonly: true, "aria-label": "The prompt" }, text);
    openDialog("The prompt", whole, "wide");
    whole.select();
  };
  const pictures = Array.from({ length: images }, (_, index) =>
    screenshot(`/api/relay/${id}/images/${index}`, `Picture ${index + 1} of the prompt`),
  );
  return h(
    "form",
    {
      class: "card relay stack tight",
      onsubmit: guarded(() => post(`relay/${id}`, { text: reply.value }).then(forgetDraft).then(onAnswered)),
    },
    h("b", "", `A model is needed to ${TASKS[role] ?? role}${topic ? `: ${topic}` : ""}`),
    h("p", "muted", `1. Paste the prompt into a new chat${images > 0 ? ", and drag these pictures in" : ""}.`),
    h(
      "div",
      "row",
      copyButton("Copy the prompt", () => text, "small"),
      button("Read it", read, { look: "small quiet" }),
    ),
    h("div", "row", pictures),
    h("p", "muted", "2. Bring the reply back. The chat's copy button keeps its code blocks whole."),
    reply,
    h("div", "row end", button("Send the reply", "submit", { look: "small primary" })),
  );
}
