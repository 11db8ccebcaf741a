// What a traced rank sends to the launcher. Times are seconds on the rank's own clock.

/** Set for the ranks of a traced job. */
export const TRACE_VARIABLE = 'TSMPI_TRACE';

export interface Span {
  name: string;
  /** In a 'call' the rank waits, and in 'work' it computes. A 'summary' stands for many short spans. */
  kind: 'call' | 'work' | 'summary';
  start: number;
  end: number;
  detail: string;
}

/** A stretch of time, and the part of it that the rank spent waiting in calls. */
export type Wait = [start: number, end: number, share: number];

/** One end of a message. Both ends have the same `key`, which no other message of that pair has. */
export type MessageEnd = [peer: number, key: number, time: number, bytes: number];

export interface CallTotal {
  count: number;
  seconds: number;
  longest: number;
}

export interface Traffic {
  messages: number;
  bytes: number;
}

/** All that has happened since the last batch. */
export interface Batch {
  /** A rank's last batch takes another connection, and may overtake earlier ones. */
  serial: number;
  time: number;
  /** In the first batch: what to add to a time to get the host's monotonic clock, and the time of day. */
  origin?: { monotonic: number; wall: number };
  /** When the program ended, once it has. */
  finished?: number;
  spans: Span[];
  /** The spans that have not ended, in case this batch is the last. */
  open: Span[];
  waits: Wait[];
  sends: MessageEnd[];
  receives: MessageEnd[];
  totals: [name: string, total: CallTotal][];
  traffic: [dest: number, traffic: Traffic][];
}
