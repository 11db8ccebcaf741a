// What a suite is made of: targets, whose cases each set one of our runs beside one of a peer's.

/** What a program is asked to do, such as `{ kernel: 'saxpy', length: 1e6 }`. Every side can read it. */
export type Input = Record<string, string | number | boolean>;

/** A digest of a result, by which the two sides are compared. */
export type Check = number | number[] | string;

export interface Measurement {
  /** Seconds, unless the target has another unit. Less is better. */
  value: number;
  check: Check;
}

/** Something that a program needs. `version` throws when it is not installed. */
export interface Requirement {
  name: string;
  version(): string;
}

export interface Program {
  name: string;
  needs: Requirement[];
  /** One measurement for each input, spending about `budget` seconds on the timed part of each. */
  measure(inputs: Input[], budget: number): Promise<Measurement[]>;
}

/** Equal runs are measured once, however many cases share them. */
export type Run = [program: Program, input: Input];

export interface Case {
  /** Words by which the case can be selected, such as `allreduce 1MiB n=2`. */
  name: string;
  ours: Run;
  /** Absent when the target is a `limit`. */
  peer?: Run;
  /** The right check. Without it, each side's must equal our first. */
  expected?: Check;
  /** The relative error allowed in a check; none by default. */
  tolerance?: number;
  /** The same for the peer, where it is known to be less accurate. */
  peerTolerance?: number;
}

/** One row of the table in docs/performance.md. With no `speedup` or `limit`, it is only reported. */
export interface Target {
  /** Such as `C1`. Rows that differ in `work` or in their peer may share it. */
  id: string;
  work: string;
  /** The least ratio of the peer's value to ours: 2 for "twice as fast", 1 / 1.25 for "within 1.25×". */
  speedup?: number;
  /** Holds the geometric mean of the cases to `speedup`, instead of the worst. */
  mean?: boolean;
  /** The most that our value may be. */
  limit?: number;
  /** Seconds by default. */
  unit?: string;
  cases: Case[];
}

export function peerName(target: Target): string {
  return target.cases[0].peer?.[0].name ?? '';
}
