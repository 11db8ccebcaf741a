// The method: the sides take turns over several rounds, every result is checked, and medians are compared.
import { median } from '../workers/worker.ts';
import { versionOf } from './peers.ts';
import { keyOf, type Result } from './results.ts';
import type { Case, Check, Input, Measurement, Program, Run, Target } from './target.ts';

export interface Effort {
  rounds: number;
  /** Seconds for one input in one round. */
  budget: number;
}

/** The work of one program, and what came of it. */
interface Batch {
  inputs: Map<string, { input: Input; measurements: Measurement[] }>;
  missing?: string;
  error?: string;
}

export async function measure(targets: Target[], effort: Effort, machine: string): Promise<Result[]> {
  const batches = new Map<Program, Batch>();
  for (const { ours, peer } of targets.flatMap((target) => target.cases)) {
    for (const [program, input] of peer ? [ours, peer] : [ours]) {
      const missing = program.needs.find((need) => !versionOf(need))?.name;
      const batch: Batch = batches.get(program) ?? { inputs: new Map(), missing };
      batch.inputs.set(JSON.stringify(input), { input, measurements: [] });
      batches.set(program, batch);
    }
  }

  const order = [...batches];
  for (let round = 1; round <= effort.rounds; round++, order.reverse()) {
    for (const [program, batch] of order) {
      if (batch.missing || batch.error) continue;
      showProgress(`round ${round} of ${effort.rounds}: ${program.name}`);
      await runBatch(program, batch, effort.budget);
    }
  }
  showProgress('');

  return targets.flatMap((target) =>
    target.cases.map((each) => ({ ...keyOf(target, each), machine, ...outcome(each, batches) })),
  );
}

async function runBatch(program: Program, batch: Batch, budget: number): Promise<void> {
  const entries = [...batch.inputs.values()];
  try {
    const inputs = entries.map((entry) => entry.input);
    const measurements = await program.measure(inputs, budget);
    entries.forEach((entry, i) => entry.measurements.push(measurements[i]));
  } catch (error) {
    batch.error = `${program.name} failed`;
    console.error(`\n${batch.error}: ${(error as Error).message}`);
  }
}

function outcome(each: Case, batches: Map<Program, Batch>): Partial<Result> {
  let expected = each.expected;
  const result: Partial<Result> = {};
  const sides: ['ours' | 'theirs', Run | undefined, number][] = [
    ['ours', each.ours, each.tolerance ?? 0],
    ['theirs', each.peer, each.peerTolerance ?? each.tolerance ?? 0],
  ];
  for (const [side, run, tolerance] of sides) {
    if (!run) continue;
    const { inputs, missing, error } = batches.get(run[0])!;
    if (missing) return { ...result, missing };
    if (error) return { ...result, error };
    const { measurements } = inputs.get(JSON.stringify(run[1]))!;
    const right = (expected ??= measurements[0].check);
    const wrong = measurements.find(({ check }) => !agree(check, right, tolerance));
    if (wrong)
      return { ...result, error: `${run[0].name} gave ${String(wrong.check)}, not ${String(right)}` };
    result[side] = median(measurements.map(({ value }) => value));
  }
  return result;
}

function agree(actual: Check, expected: Check, tolerance: number): boolean {
  if (Array.isArray(actual) && Array.isArray(expected)) {
    return (
      actual.length === expected.length && actual.every((value, i) => agree(value, expected[i], tolerance))
    );
  }
  if (typeof actual === 'number' && typeof expected === 'number') {
    return Math.abs(actual - expected) <= tolerance * Math.abs(expected);
  }
  return typeof actual === 'string' && actual === expected;
}

function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}
