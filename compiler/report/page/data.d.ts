// What the crate writes into a page. Times are seconds, and the largest numbers stand for infinities.

/** Its start and its end, and then 1 if it stands for several with gaps between them. */
type Stretch = number[];
/** One sample, or several from `start` to `end`. Unknown is `null`. */
type Point = [start: number, last: number | null, end?: number, least?: number | null, greatest?: number | null, count?: number];
type Clause = [depth: number, line: number | null, verdict: string, text: string, detail: string];

interface Page {
  title: string;
  recordings: Recording[];
  texts: { title: string; text: string }[];
  notes: string[];
}

interface Recording {
  name: string;
  about: string;
  /** For dates: the milliseconds since 1970 that times count from. */
  midnight: number | null;
  start: number;
  end: number;
  labels: { start: number; end: number; text: string; caught: boolean | null }[];
  runs: Run[];
  notes: string[];
}

interface Run {
  policy: string;
  monitors: number;
  alarms: number;
  actions: number;
  unseen: number;
  worst: string | null;
  lanes: Lane[];
  scores: Plot[];
  series: Series[];
  events: Happening[];
  notes: string[];
}

interface Lane {
  name: string;
  worst: string | null;
  alarms: number;
  unseen: boolean;
  /** By severity, rising. */
  states: Stretch[][];
  blind: Stretch[];
  silenced: Stretch[];
  doc?: string;
  shadow?: boolean;
  plots?: Plot[] | null;
  source?: { file: string; first: number; lines: string[] } | null;
}

interface Plot {
  series: number[];
  names: string[];
  /** The series that tells which block applies. */
  block: number | null;
  bands: { block: number; severity: string; inside: boolean; low: number; high: number; label: string }[];
  marks: { value: number; label: string; severity: string | null }[];
}

interface Series {
  name: string;
  unit: string;
  words: [number, string][] | null;
  points: Point[];
}

interface Happening {
  at: number;
  time: string;
  lane: number;
  kind: string;
  rises: boolean;
  what: string;
  tone: string;
  why: string;
  line: number;
  clauses: Clause[] | null;
  triage: [label: string, text: string][];
}
