// Who can do what: for each table, what the spec means beside what the access proof found.
import { h } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { mark } from "../ui/status.js";

/** @import { AccessStatus, RecordsAccess } from "../types.js" */

/** @type {Record<AccessStatus, [string, import("../ui/icons.js").IconName, string]>} */
const LOOKS = {
  held: ["good", "check", "Held"],
  hole: ["bad", "close", "Hole"],
  not_tried: ["warn", "dash", "Untried"],
};

export const ACCESS_SCOPE =
  "A visitor, and a stranger who signed up, tried each of these on other people's records. Finer rules, such as what an admin may do, are proved only by the checks.";

/** @param {RecordsAccess["verbs"][number]} access */
const verbCell = ({ verb, meant, found, status }) =>
  h(
    "div",
    LOOKS[status][0],
    h("dt", "eyebrow", words(verb)),
    meant !== null && h("dd", "", `Meant: ${meant}`),
    h("dd", `small-print ${status === "held" ? "" : "toned"}`, `Found: ${found}`),
  );

/** @param {RecordsAccess} access */
export function accessRow({ records, status, verbs, holes }) {
  const [tone, name, label] = LOOKS[status];
  return h(
    "div",
    "access stack tight",
    h("p", "row", mark(tone, name), h("b", "grow", records), h("span", `badge ${tone}`, label)),
    verbs.length > 0 && h("dl", "", verbs.map(verbCell)),
    holes.map(({ message, request }) => h("div", "stack tight", h("p", "toned bad", `${message}.`), h("pre", "quoted", request))),
  );
}
