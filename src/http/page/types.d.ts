// For tsc alone: what the page uses of the API (openapi.json has all of it), its own types, and dygraphs.

// The API

type Scalar = string | number | boolean | null;
type Row = (number | null)[];

interface Device {
  id: string;
  name: string | null;
  type: string;
  platform_id: string | null;
  driver_version: string | null;
  global_memory_bytes: number | null;
  same_as: string | null;
  default: boolean;
}

interface Problem { code: string; message: string; hint: string }

interface Reason extends Problem {
  status: string;
  action: string;
  since: string | null;
  job: string | null;
  evidence: Record<string, Scalar>;
  effects: { code: string; message: string }[];
}

interface Verdict {
  id: string;
  name: string | null;
  uuid: string | null;
  serial: string | null;
  status: string;
  counts: boolean;
  reasons: Reason[];
  checked_at: string | null;
}

interface Health { status: string; reasons: Reason[]; devices: Verdict[] }

interface Tenant {
  kind: string;
  tenant: string;
  user: string | null;
  processes: number;
  memory_bytes: number | null;
  utilization_ratio: number | null;
  mig_instance: number | null;
}

interface Sensors {
  device: string;
  utilization_ratio: number | null;
  memory_used_bytes: number | null;
  memory_total_bytes: number | null;
  temperature_celsius: { gpu?: number } | null;
  temperature_limit_celsius: { gpu?: number } | null;
  power_watts: number | null;
  power_limit_watts: number | null;
  tenants: Tenant[] | null;
}

interface Readings {
  time_seconds: number;
  step_seconds: number;
  columns: string[];
  history: { rows: Row[]; least: Row[] | null; greatest: Row[] | null }[];
}

interface LogEvent {
  id: string;
  time: string;
  kind: string;
  device: string | null;
  code: string | null;
  message: string | null;
  by: string | null;
  note: string | null;
  count: number;
  last_time: string;
}

interface Param {
  name: string;
  type: string;
  description: string;
  default: Scalar;
  choices?: string[];
  min?: number;
  max?: number;
}

interface Workload { name: string; description: string; params: Param[] }

interface Span { min: number; max: number }

interface Conditions {
  clock_hertz: Span | null;
  temperature_celsius: Span | null;
  power_watts: Span | null;
  throttle_reasons: string[] | null;
}

interface ScreenDetails {
  compute_units: number;
  compute_units_tested: number;
  unit_ids: string;
  operations_checked: number;
  defects?: { compute_unit: number; lane: number; kind: string; expected: string; got: string }[];
  slow_units?: { compute_unit: number; ratio: number }[];
}

interface Details extends Partial<ScreenDetails> {
  series?: number[];
  series_step_seconds?: number;
  stages?: { stage: string; status: string; value: number | null; unit: string }[];
}

interface Result {
  device: string;
  uuid: string | null;
  serial: string | null;
  workload: string;
  label: string;
  finished_at: string | null;
  params: Record<string, Scalar>;
  status: string;
  value: number | null;
  unit: string;
  baseline: number | null;
  ceiling: number | null;
  slow: boolean | null;
  seconds: { median: number } | null;
  max_error: number | null;
  details: Details;
  conditions: Conditions | null;
  message: string | null;
}

interface PastResult { job: string; created_at: string; result: Result }
interface Running { device: string; label: string; stage: string | null; value: number | null; unit: string | null }

interface Job {
  id: string;
  state: string;
  workload: string;
  device: string;
  params: Record<string, Scalar>;
  origin: string;
  progress: number;
  remaining_seconds?: number | null;
  running?: Running[];
  created_at: string;
  finished_at: string | null;
  error: { code: string; message: string } | null;
  results: Result[];
}

// The page

/** Only nodes and text count, so that `count && make(...)` may stand for a child. */
type Child = Node | string | false | null | undefined | number;
type Attributes = Record<string, string | number | boolean | ((event: any) => unknown)>;
type Query = Record<string, string | number | undefined>;

interface Address { view: string; id: string; query: Record<string, string> }
interface Card extends Verdict { device: Device | undefined; sensors: Sensors | undefined }
interface Machine { health: Health; cards: Card[]; devices: Device[]; problems: Problem[] }
type View = (machine: Machine, address: Address) => Child[];

interface Feed<Value> {
  /** The last reply, or null before the first. */
  value: Value | null;
  /** Why the last request failed, or "". */
  error: string;
  heardAt: number;
}

interface Pace<Value> {
  everyMs: number;
  /** Whether this reply is final. */
  until?: (value: Value) => boolean;
  whileHidden?: boolean;
}

/** In seconds since 1970. The query asks the API for it. */
interface Stretch { from: number; to: number; isLive: boolean; query: Query }

/** Times in a plot are in milliseconds. A range is the least and the greatest of a mean. */
interface Point { time: number; values: Row; range?: Row }
interface Mark { time: number; text: string; isIll: boolean }

interface Plot {
  title: string;
  points: Point[];
  marks: Mark[];
  caption: (point: Point) => string;
  /** The readout while no point is being read. */
  resting: string;
  tick: (value: number) => string;
  /** The axis reaches at least this. */
  top?: number;
  /** With a span, a missing value breaks the line. Without one, the points are runs, and each has a dot. */
  span?: number[];
  /** The second value is the first one's baseline. */
  hasBaseline?: boolean;
  /** For the point that is being read, if one is. */
  legend?: (point?: Point) => Child[];
  zoom?: (from: number, to: number) => void;
}

// dygraphs

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: { Legend: unknown };
  constructor(element: HTMLElement, rows: unknown[], options: object);
  updateOptions(options: object): void;
  resize(): void;
  toDomXCoord(time: number): number;
  toDataXCoord(x: number): number;
  destroy(): void;
}
