// A rank notices the time of its kill when it next calls or awaits. One that is in an endless loop never does.
import { readFileSync } from 'node:fs';
import type { Scheduler } from './scheduler.ts';

const LOOK_MS = 100;
/** Processor seconds that may be the library's, which the virtual clock leaves out. */
const MARGIN = 0.5;

/** Declares the rank dead once it has computed far past `time` without a word. It needs Linux's /proc. */
export function watchOverrun(scheduler: Scheduler, rank: number, pid: number, time: number): void {
  let silence: { status: object; since: number } | undefined;
  const timer = setInterval(() => {
    const status = scheduler.ranks[rank];
    let seconds;
    try {
      seconds = parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1e9;
    } catch {
      return clearInterval(timer);
    }
    if (status.state !== 'running' || silence?.status !== status) silence = { status, since: seconds };
    if (seconds - silence.since > Math.max(0, time - status.clock) + MARGIN) {
      scheduler.hear(rank, { ...status, sends: [], state: 'dead', programTime: time });
    }
  }, LOOK_MS);
}
