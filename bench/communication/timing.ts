// How every side times communication. timing.py and arrays.c do the same.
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

export interface Timing {
  op: string;
  /** How many calls make one sample. */
  calls: number;
  budget: number;
}

const COMPILER_SECONDS = 0.15;
const compiled = new Set<string>();

/** The median seconds of a call on the slowest rank; for ping-pong, of one way. */
export async function timeCalls(
  group: Group,
  work: Workload,
  { op, calls, budget }: Timing,
): Promise<number> {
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

  const path = `${op} ${calls}`;
  await samples(1, compiled.has(path) ? budget / 6 : COMPILER_SECONDS);
  compiled.add(path);
  return median(await samples(3, budget / 3)) / (op === 'ping-pong' ? 2 : 1);
}
