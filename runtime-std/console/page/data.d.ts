// The API's JSON, as far as the page reads it. runtime-std/serve/src/api.rs says what each key means.

type Contact = "never" | "yes" | "between" | "lost";
type SourceState = "starting" | "catching_up" | "up" | "down" | "standby";
type Summary = { name: string; reasons: string[] } & ({ answers: false } | Counts);

interface Counts {
  answers: true;
  candidate: string | null;
  source: SourceState;
  contact: Contact;
  silent_for: number | null;
  monitors: number;
  active: Record<string, number>;
  worst: string | null;
  over: number;
  past: number;
  unacknowledged: number;
  shelved: number;
  blind: number;
  disabled: number;
  held: number;
  waiting: number;
  problems: number;
}

interface Status {
  name: string;
  policy: string;
  previous: string | null;
  candidate: string | null;
  differences: number;
  sources: { url: string; state: SourceState; detail: string }[];
  contact: Contact;
  silent_for: number | null;
  time: string | null;
  monitors: number;
  alarms: Alarm[];
  blind_count: number;
  blind: { monitor: string; why: string; has_seen: boolean }[];
  disabled: string[];
  inhibited: string[];
  shelves: { monitor: string; by: string; reason: string; until: string }[];
  actions: Action[];
  problems: { topic: string; text: string; count: number; wall: string; is_serious: boolean }[];
}

interface Alarm {
  monitor: string;
  past: boolean;
  state: string;
  worst: string;
  time: string;
  entry: number;
  why: string;
  doc: string;
  triage: [label: string, text: string][];
  latches: boolean;
  blind: boolean;
  acknowledged_by: string | null;
  shelved: boolean;
  shadow: boolean;
}

interface Action {
  id: number;
  command: string;
  monitor: string;
  time: string;
  irreversible: boolean;
  state: string;
  why: string;
  attempts: number;
}

interface Entry {
  id: number;
  wall: string;
  kind: "event" | "past" | "difference" | "action" | "command" | "note";
  text: string;
  detail: { kind?: string; to?: string } | null;
}

interface Plot {
  series: Series[];
}

interface Series {
  label: string;
  unit: string;
  names: [number, string][];
  times: number[];
  values: (number | null)[];
  /** An infinite bound is `null`. */
  bounds: { severity: string; value: number | null }[];
}

// The page's own.

type Child = Node | string | false | null | undefined;
type Command = { command: string } & Record<string, string | number | boolean | Seen[]>;
type Seen = Pick<Alarm, "monitor" | "past" | "entry">;
type Chip = [tone: string, text: string];

interface Question {
  title: string;
  verb: string;
  body: Child[];
  isGrave?: boolean;
  /** What it throws is shown, and the question stays open. */
  submit: () => Promise<void>;
}

/** What is known of the spacecraft that is open, and how it is being looked at. */
interface View {
  name: string;
  status: Status | null;
  entries: Entry[];
  differences: Entry[];
  /** Why the status, or the journal, is not up to date. */
  fault: string;
  journalFault: string;
  kind: string;
  filter: string;
  /** How many rows each list shows, where more were asked for. */
  lengths: Map<string, number>;
  /** The key of the row that is unfolded, and its entry's plot: `null` while it loads, or why there is none. */
  open: string;
  plot: { entry: number; result: Plot | string | null } | null;
}
