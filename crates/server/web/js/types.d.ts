// The parts of the API's documents that the studio reads. /api/openapi.json has them whole.

export type Level = "quick" | "prototype" | "feature" | "production";
export type Status = "empty" | "broken" | "unchecked" | "runs" | "verified";
export type Verdict = "PASS" | "FAIL" | "PARTIAL" | "UNTESTED";

export interface Setup {
  level: Level;
  models: string[];
  relay: boolean;
  caps: { run_usd: number };
  exposed: boolean;
  needs_token: boolean;
}

export interface App {
  id: string;
  path: string;
  title: string;
  request: string;
  status: Status;
  version: number | null;
  score: number | null;
  thumbnail: string | null;
  shared: boolean;
  active_run: string | null;
  updated_at: number;
}
export interface AppPage {
  app: App;
  versions: VersionHead[];
  runs: Run[];
  allowed_origins: string[];
}
export interface Submitted {
  app: App;
  run: string | null;
}
export interface Address {
  origin: string;
  entrance: string;
  link: string;
}
export interface SavedStorage {
  id: string;
  seq: number;
  kind: "autosave" | "before_loss" | "pinned" | "set_aside" | "pending";
  version: number;
  created_at: number;
  entries: Record<string, string>;
}

export interface Picked {
  description: string;
  file: string | null;
  line: number | null;
}
export interface EditOrder {
  instruction?: string;
  element?: Picked | null;
  spec?: string;
  error?: string;
  images?: string[];
}

export interface Run {
  id: string;
  created_at: number;
  outcome: Outcome | null;
  state: "queued" | "running" | "awaiting_review" | "done" | "stopped" | "failed";
  job: {
    level: Level;
    images: string[];
    spec: string | null;
    overrule: object | null;
    allowance: { caps: { run_usd: number } };
    task:
      | { kind: "generate" | "continue" | "import" }
      | { kind: "edit"; instruction: string; element: Picked | null; error: string | null };
  };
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
export interface Proposal {
  part: string;
  written: string;
  proposed: string | null;
}
export interface Outcome {
  ending:
    | "reached"
    | "approved"
    | "awaiting_review"
    | "exhausted"
    | "escalated"
    | "unproven"
    | "regressed"
    | "capped"
    | "stopped"
    | "failed";
  status: Status;
  version: number | null;
  message: string;
  best_version: number | null;
  still_failing: string[];
  decisions: Decision[];
  proposals: Proposal[];
  cost_usd: number;
  cost_estimated: boolean;
  tally: { duration_ms: number };
}

export type RunEvent = { seq: number; at: number } & (
  | { type: "phase"; phase: string; text: string }
  | { type: "planned"; spec: string; out_of_scope: string[] }
  | { type: "calling"; call: string; role: string; model: string }
  | { type: "text"; call: string; text: string }
  | { type: "relayed"; id: string }
  | { type: "spent"; total_usd: number; estimated: boolean }
  | { type: "repaired"; repair: Repair }
  | { type: "fault"; fault: Fault }
  | { type: "version"; version: VersionHead }
  | { type: "shown"; version: number }
  | { type: "step"; check: string; step: string; screenshot: string }
  | { type: "checked"; id: string; title: string; held: boolean }
  | { type: "round"; round: { passed: boolean; kept: boolean; summary: string } }
  | { type: "notice"; text: string }
  | { type: "finished"; outcome: Outcome }
);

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

export interface VersionHead {
  number: number;
  run: string;
  label: string;
  status: Status;
  score: number | null;
  thumbnail: string | null;
  created_at: number;
}
export interface Version extends VersionHead {
  parent: number | null;
  level: Level;
  spec: string | null;
  related: string[];
  site: object | null;
  repairs: Repair[];
  faults: Fault[];
  findings: Finding[];
  report: Report | null;
  screenshots: Record<string, string>;
}

export interface Report {
  passed: boolean;
  total_score: number;
  threshold: number;
  recommendation: string;
  notes: string[];
  score_breakdown: Record<string, { score: number; max: number; rationale: string }>;
  requirement_results: { id: string; text: string; status: Verdict; observation: string; checks: string[] }[];
  checks: Check[];
  answers: { question: string; yes: boolean; reason: string }[];
  retired: { id: string; title: string; requirement: string; requirement_text: string }[];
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
export interface Note {
  id: string;
  text: string;
  fault: string | null;
  seen: number;
  starter: boolean;
  status: "PINNED" | "ACTIVE" | "CANDIDATE" | "DEPRECATED" | "RETIRED";
  trials: {
    model: string;
    confidence: number;
    helps: number;
    fails: number;
    applied: Arm;
    withheld: Arm;
    objection: string | null;
  }[];
}

export interface Usage {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}
export interface Counts {
  built: number;
  ran: number;
  verified: number;
}
export interface Figures {
  runs: number;
  apps: number;
  first_try: Counts;
  in_the_end: Counts;
  fixes: number;
  calls: number;
  cost_usd: number;
  runs_cost_usd: number;
  duration_ms: number;
  model_ms: number;
  saved_by_rules: number;
  saved_by_replay: number;
}
export interface Stats {
  total: Figures;
  by_day: Record<string, Figures>;
  by_model: Record<string, Figures>;
  by_skill: Record<string, Figures>;
  spending: Record<string, { calls: number; failed: number; usage: Usage; cost_usd: number }>;
  commonest_faults: { signature: string; runs: number }[];
}
