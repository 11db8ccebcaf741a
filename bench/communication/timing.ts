// How every side times communication. timing.py and arrays.c do the same.
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../workers/worker.ts';

export interface Group {
  barrier(): Promise<unknown>;
  /** The greatest of each element over the ranks. */
  greatest(values: Float64Array): Promise<Float64Array>;
}

export interface Workload {
  /** Makes `calls` calls, one after the other. */
  run(calls: number): Promise<unknown>;
  /** Overwrites the buffers, since unchanged ones would stay in the peers' caches. */
  rewrite?(value: number): void;
}

/** A part of every input. Inputs that differ only in `length` are taken to run the same code, unless just one is short. */
export interface Timing {
  op: string;
  /** How many calls make one sample. */
  calls: number;
  budget: number;
  length: number;
}

const WARM_UP = { rounds: 30, calls: 5000, seconds: 0.03, pauseMs: 15, idleMs: 2 };
/** The first samples on new buffers pay for their pages. */
const UNTIMED_SAMPLES = 8;
/** As many doubles as one frame holds. */
const LONGEST_SHORT = 8192;
const warmPaths = new Set<string>();

/** The median seconds of a call on the slowest rank; for ping-pong, of one way. */
export async function timeCalls(group: Group, work: Workload, timing: Timing): Promise<number> {
  const { op, calls, budget } = timing;
  async function samples(least: number, seconds: number): Promise<number[]> {
    const begin = performance.now();
    const taken = [];
    for (let elapsed = 0; taken.length < least || elapsed < seconds;) {
      work.rewrite?.(taken.length % 7);
      await group.barrier();
      const start = performance.now();
      await work.run(calls);
      const end = performance.now();
      const slowest = await group.greatest(Float64Array.of(end - start, end - begin));
      taken.push(slowest[0] / 1000 / calls);
      elapsed = slowest[1] / 1000;
    }
    return taken;
  }

  // Code that is new to V8 runs often enough to be optimised, and until it stops getting quicker and the compiler
  // leaves the pauses unused.
  const path = JSON.stringify({ ...timing, length: timing.length > LONGEST_SHORT });
  for (let round = 0, best = Infinity, steady = 0, done = 0; !warmPaths.has(path); round++) {
    const taken = await samples(1, WARM_UP.seconds);
    const seconds = median(taken);
    done += taken.length * calls;
    const before = process.cpuUsage();
    await sleep(WARM_UP.pauseMs);
    const { user, system } = process.cpuUsage(before);
    const [busyMs] = await group.greatest(Float64Array.of((user + system) / 1000, 0));
    steady = seconds < 0.85 * best || busyMs > WARM_UP.idleMs ? 0 : steady + 1;
    best = Math.min(best, seconds);
    if ((steady >= 3 && done >= WARM_UP.calls) || round === WARM_UP.rounds) warmPaths.add(path);
  }
  await samples(UNTIMED_SAMPLES, budget / 6);
  return median(await samples(3, budget / 3)) / (op === 'ping-pong' ? 2 : 1);
}
