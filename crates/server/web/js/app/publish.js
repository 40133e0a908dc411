// The Publish dialog.
import { hasStatus, post } from "../api.js";
import { banner, button, copyButton, guarded, messageOf, segmented } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Published, PublishOrder } from "../types.js" */
/** @import { Attributes } from "../ui/dom.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {NonNullable<PublishOrder["to"]>} Target */

/** @type {Record<Target, string>} */
const TARGETS = { server: "This server", remote: "The remote server", netlify: "Netlify" };

/** @param {string} label @param {Attributes} attributes */
function field(label, attributes) {
  const input = h("input", { class: "field", ...attributes });
  return { input, element: h("label", "stack tight", h("span", "", label), input) };
}

/** @param {string} label */
function checkbox(label) {
  const input = h("input", { type: "checkbox" });
  return { input, element: h("label", "row", input, h("span", "grow", label)) };
}

/** @param {string} url */
export function addressRow(url) {
  const link = h("input", { class: "field mono grow", readonly: true, "aria-label": "The published address", value: url });
  const open = h("a", { class: "button", href: url, target: "_blank", rel: "noreferrer" }, icon("external"), "Open");
  return h("div", "row", link, copyButton("Copy", () => url), open);
}

/** @param {Published} published */
export function showPublished({ version, url, notices, failures }) {
  openDialog(`Version ${version} is live`, [
    addressRow(url),
    failures.map((failure) => banner("bad", "alert", `At that address: ${failure}`)),
    notices.map((notice) => h("p", "small-print", `${notice}.`)),
  ]);
}

/** @param {Workspace} workspace */
export async function openPublish(workspace) {
  await workspace.refresh();
  const { publication, version } = workspace;
  if (!publication || !version) throw new Error("What is published cannot be read. Try again.");
  /** @type {Target} */
  let target = publication.netlify_url && !publication.is_open ? "netlify" : "server";
  const domain = field("Your own domain, if you have one that points to the server", { placeholder: "book.example.com", value: publication.domain });
  const name = field("Your name", { autocomplete: "name" });
  const email = field("Your email", { type: "email", autocomplete: "email" });
  const password = field("A password for this app", { type: "password", autocomplete: "new-password", minlength: 8 });
  const withData = checkbox("Take along the accounts and records that people entered in the preview");
  const insist = checkbox("Publish it though it is not verified");
  const allowLoss = checkbox("Publish it and lose that data");
  const about = h("p", "small-print", "Your account is made before the address opens, so that you are its admin. It starts without the samples.");
  const account = h("div", "stack", about, name.element, email.element, password.element, withData.element);
  const failure = h("div", { class: "stack", role: "alert" });

  /** @param {Target} chosen */
  function choose(chosen) {
    target = chosen;
    const isFirst = { server: !publication?.has_data, remote: true, netlify: !publication?.netlify_url }[target];
    account.hidden = !(version?.has_backend && isFirst);
    // Only the remote knows whether it has the app already.
    email.input.required = password.input.required = !account.hidden && target !== "remote";
    domain.element.hidden = withData.element.hidden = target === "netlify";
  }

  async function publish() {
    const owner = { name: name.input.value, email: email.input.value, password: password.input.value };
    /** @type {PublishOrder} */
    const order = {
      to: target,
      version: version?.number ?? null,
      domain: domain.element.hidden || (target === "remote" && !domain.input.value) ? null : domain.input.value,
      owner: !account.hidden && owner.email ? owner : null,
      with_preview_data: !account.hidden && !withData.element.hidden && withData.input.checked,
      insist: insist.input.checked,
      allow_loss: allowLoss.input.checked,
    };
    try {
      const published = await post(`${workspace.path}/publication`, order);
      dialog.close();
      showPublished(published);
      await workspace.refresh();
      if (target !== "remote") workspace.show("live");
    } catch (error) {
      // The rest of the message is for programs.
      fill(failure, banner("bad", "alert", messageOf(error).split("\n")[0]), hasStatus(error, 428) && allowLoss.element);
    }
  }

  choose(target);
  insist.input.required = true;
  const targets = publication.targets.map((value) => ({ value, label: TARGETS[value] }));
  const live = publication.is_open && publication.releases.at(-1);
  const form = h(
    "form",
    { class: "stack", onsubmit: guarded(publish) },
    h("p", "muted", live ? `It takes the place of version ${live.version}. Visitors keep their data.` : "Anybody with the address can open it. Edits change it only when you publish again."),
    targets.length > 1 && segmented("Where", targets, target, choose),
    account,
    domain.element,
    version.status !== "verified" && [banner("warn", "alert", "Nothing shows yet that this version does what you asked."), insist.element],
    failure,
    h("div", "row end", button("Publish now", "submit", { icon: "globe", look: "primary" })),
  );
  const dialog = openDialog(`Publish version ${version.number}`, form);
}
