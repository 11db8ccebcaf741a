// The side of the harness that runs in a TypeScript worker.
import { readFileSync } from 'node:fs';
import type { Measurement } from '../harness/target.ts';

/** Measures each input that the harness gave. Every rank calls this, and only one should `report`. */
export async function serve<Input>(
  measure: (input: Input & { budget: number }) => Measurement | Promise<Measurement>,
  report = true,
): Promise<void> {
  for (const line of readFileSync(process.argv.at(-1)!, 'utf8').trim().split('\n')) {
    const { value, check } = await measure(JSON.parse(line) as Input & { budget: number });
    if (report) console.log(JSON.stringify({ value, check }));
  }
}

/**
 * The median seconds of one call of `work`, after a warm-up. Quick calls are timed in batches of a
 * millisecond or so. There are three samples or more, unless one call takes ten budgets.
 */
export async function secondsPerCall(work: () => unknown, budget: number): Promise<number> {
  async function sample(calls: number): Promise<number> {
    const start = performance.now();
    for (let i = 0; i < calls; i++) {
      const result = work();
      if (result instanceof Promise) await result;
    }
    return (performance.now() - start) / 1000;
  }

  let calls = 1;
  for (let spent = 0; spent < budget;) {
    const seconds = await sample(calls);
    if (seconds < 1e-3) calls *= 2;
    spent += seconds;
  }
  const samples = [];
  for (let spent = 0; spent < budget * (samples.length < 3 ? 10 : 1); spent += samples.at(-1)!) {
    samples.push(await sample(calls));
  }
  return median(samples) / calls;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
