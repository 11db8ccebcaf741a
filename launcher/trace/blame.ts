// Which rank the others waited for. At each moment, the time of the ranks that wait is shared among those
// that compute. While none computes, they wait for the messages themselves.
import type { RankTrace } from './collector.ts';

export interface Blame {
  /** By rank: the seconds that it waited, and that the others together waited for it. */
  waited: number[];
  caused: number[];
  /** Waiting while no rank computed. */
  communication: number;
}

/** A step in how much of a rank is computing and waiting. */
type Change = [time: number, rank: number, computing: number, waiting: number];

export function blame(ranks: RankTrace[]): Blame {
  const changes = ranks.flatMap(({ start, end, waits }, rank): Change[] => [
    [start, rank, 1, 0],
    [end, rank, -1, 0],
    ...waits.flatMap(([from, to, share]): Change[] => [
      [from, rank, -share, share],
      [to, rank, share, -share],
    ]),
  ]);
  changes.sort((a, b) => a[0] - b[0]);

  // A rank is charged the growth of `charge` while it computes, so each change costs the same at any size.
  const caused = ranks.map(() => 0);
  let [charge, computing, waiting, now] = [0, 0, 0, 0];
  for (const [time, rank, moreComputing, moreWaiting] of changes) {
    charge += ((time - now) * waiting) / Math.max(1, computing);
    now = time;
    caused[rank] -= moreComputing * charge;
    computing += moreComputing;
    waiting += moreWaiting;
  }

  const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
  const waited = ranks.map(({ waits }) => sum(waits.map(([from, to, share]) => (to - from) * share)));
  return { waited, caused, communication: Math.max(0, sum(waited) - sum(caused)) };
}
