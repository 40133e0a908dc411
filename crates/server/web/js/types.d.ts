// The API's types. `scripts/lint` generates them from crates/server/schemas.json.
import type { components } from "../../../../target/lint/api";

type Schemas = components["schemas"];
/** A schema as the server sends it, with every optional field present, and `Known` in place of opaque fields. */
type Sent<Name extends keyof Schemas, Known = {}> = Omit<Required<Schemas[Name]>, keyof Known> & Known;

export type Level = Schemas["Level"];
export type Status = Schemas["Status"];
export type Setup = Sent<"Setup">;
export type App = Sent<"App">;
export type AppPage = Sent<"AppPage", { app: App; versions: VersionHead[]; runs: Run[] }>;
export type Submitted = Sent<"Submitted", { app: App }>;
export type Address = Sent<"Address">;
export type Publication = Sent<"PublicationStatus">;
export type PublishOrder = Schemas["PublishOrder"];
export type Published = Sent<"Published">;
export type SavedStorage = Sent<"SavedStorage">;
export type EditOrder = Partial<Sent<"EditOrder", { element: Picked | null; retype: Retype }>>;
export type Proposal = Sent<"Proposal">;
export type NotBuilt = Schemas["NotBuilt"];
export type Question = Schemas["Question"];
export type Outcome = Sent<"Outcome", { decisions: Decision[]; proposals: Proposal[] }>;
export type Run = Sent<"Run_Job_Outcome", { outcome: Outcome | null; job: Sent<"Job", { task: Task }> }>;
export type VersionHead = Sent<"VersionHead">;
export type Version = VersionHead &
  Sent<
    "VersionBody",
    {
      repairs: Repair[];
      faults: Fault[];
      findings: Finding[];
      access: RecordsAccess[];
      report: Report | null;
      request_map: RequestItem[];
    }
  >;
export type Note = Sent<"NoteSummary", { status: NoteStatus; trials: Sent<"NoteTrial", { applied: Arm; withheld: Arm }>[] }>;
export type DataColumn = Sent<"DataColumn">;
export type DataTable = Sent<"DataTable", { columns: DataColumn[] }>;
export type DataOverview = Sent<"DataOverview", { tables: (DataTable & { rows: number })[] }>;
export type DataRow = Sent<"DataRow">;
export type DataChoice = Schemas["DataChoice"];
export type RowPage = Sent<"RowPage", { rows: DataRow[] }>;
export type SideEffect = Sent<"SideEffect">;
export type Counts = Sent<"Counts">;
export type Figures = Sent<"Figures">;
export type Stats = Sent<"Stats", { spending: Record<string, Sent<"Spending", { usage: Usage }>> }>;

type Task =
  | Exclude<Schemas["Task"], { kind: "edit" }>
  | { kind: "edit"; instruction: string; element: Picked | null; error: string | null; written?: object };
type RefinedEvent =
  | { type: "repaired"; repair: Repair }
  | { type: "fault"; fault: Fault }
  | { type: "version"; version: VersionHead }
  | { type: "finished"; outcome: Outcome };
export type RunEvent = { seq: number; at: number } & (
  | Exclude<Schemas["Event"], { type: RefinedEvent["type"] }>
  | RefinedEvent
);

// The API describes the rest only as objects or strings. These are the fields that the studio reads.

type NoteStatus = "PINNED" | "ACTIVE" | "CANDIDATE" | "DEPRECATED" | "RETIRED";
export type Verdict = "PASS" | "FAIL" | "PARTIAL" | "UNTESTED";
type RequestItem = { asked: string } & (
  | { status: "required"; requirements: string[] }
  | { status: "looks" }
  | { status: "not_built" }
);
export interface Retype {
  file: string;
  line: number;
  old: string;
  new: string;
}
export interface Picked {
  description: string;
  file: string | null;
  line: number | null;
}
export interface Decision {
  check: string;
  title: string;
  requirement: string;
  ruling: "regression" | "outdated";
  by_user: boolean;
  reason: string;
  cites: string | null;
  old_steps: string[];
  new_steps: string[];
}
export interface Repair {
  file: string;
  line: number;
  message: string;
}
export interface Fault {
  type: string;
  message: string;
  file: string | null;
  line: number | null;
  frame: string | null;
  suggestion: string | null;
  steps: string[];
}
export interface Finding {
  kind: string;
  severity: "error" | "warning";
  message: string;
  steps: string[];
}
export interface Report {
  passed: boolean;
  total_score: number;
  threshold: number;
  recommendation: string;
  notes: string[];
  doubts: string[];
  score_breakdown: Record<string, { score: number; max: number; rationale: string }>;
  requirement_results: { id: string; text: string; status: Verdict; observation: string; checks: string[] }[];
  checks: Check[];
  answers: { question: string; yes: boolean; grade?: number; reason: string }[];
  design_faults?: { kind: string; severity: Finding["severity"]; message: string; view: string; steps: string[] }[];
  untried?: { kind: "control" | "view"; name: string; steps: string[] }[];
  retired: { id: string; title: string; requirement: string; requirement_text: string }[];
  access?: RecordsAccess[];
}
export type AccessStatus = "held" | "hole" | "not_tried";
export interface RecordsAccess {
  records: string;
  status: AccessStatus;
  verbs: { verb: string; meant: string | null; found: string; status: AccessStatus }[];
  holes: { message: string; request: string }[];
}
export interface Check {
  id: string;
  title: string;
  origin: "spec" | "model";
  steps: string[];
  verdict: "held" | "failed" | "inconclusive";
  failure: { step: number; message: string; diagnosis: string | null } | null;
}
export interface Arm {
  runs: number;
  faults: number;
}
export interface Usage {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}
