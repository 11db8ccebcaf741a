// The two ways to measure a side: a worker that times itself, and a process that is timed from outside.
import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { cached } from './commands.ts';
import { ENVIRONMENT, outputOf, ROOT } from './peers.ts';
import type { Check, Input, Measurement, Program, Requirement } from './target.ts';

interface Side {
  name: string;
  /** How many cores it may use; all of them when absent. Both sides of a case get the same ones. */
  cores?: number;
  needs?: Requirement[];
}

const THREAD_COUNTS = [
  'OMP_NUM_THREADS',
  'OPENBLAS_NUM_THREADS',
  'NUMBA_NUM_THREADS',
  'POCL_CPU_MAX_CU_COUNT',
];
const TIME_LIMIT_MS = 15 * 60_000;

/**
 * A program that gets the path of a file as its last argument, reads an input from each line, and prints a
 * line with a measurement for each. bench/workers/ does that for TypeScript, Python and C. One process
 * serves all inputs, unless `fresh` asks for one each.
 */
export function worker(side: Side & { command: () => string[]; fresh?: boolean }): Program {
  async function serve(inputs: Input[], budget: number): Promise<Measurement[]> {
    const file = cached(`inputs-${process.pid}.jsonl`);
    writeFileSync(file, inputs.map((input) => `${JSON.stringify({ ...input, budget })}\n`).join(''));
    const output = await execute([...side.command(), file], side.cores).finally(() => rmSync(file));
    const lines = output.split('\n').filter((line) => line.startsWith('{"value"'));
    if (lines.length !== inputs.length)
      throw new Error(`${lines.length} of ${inputs.length} results came back`);
    return lines.map((line) => JSON.parse(line) as Measurement);
  }
  return side.fresh
    ? oneByOne(side, async (input, budget) => (await serve([input], budget))[0])
    : { name: side.name, needs: side.needs ?? [], measure: serve };
}

/** A command that is timed from start to exit. `check` reads its output. */
export function wholeProcess(
  side: Side & { command: (input: Input) => string[]; check: (output: string) => Check },
): Program {
  return oneByOne(side, async (input) => {
    const command = side.command(input);
    const start = performance.now();
    const output = await execute(command, side.cores);
    return { value: (performance.now() - start) / 1000, check: side.check(output) };
  });
}

/** A program that measures each input in a way of its own. */
export function oneByOne(
  side: Side,
  measure: (input: Input, budget: number) => Promise<Measurement>,
): Program {
  return {
    name: side.name,
    needs: side.needs ?? [],
    async measure(inputs, budget) {
      const measurements = [];
      for (const input of inputs) measurements.push(await measure(input, budget));
      return measurements;
    },
  };
}

/** Runs a command in the benchmarks' environment, on the first `cores` cores, and gives its output. */
export async function execute(command: string[], cores?: number): Promise<string> {
  const [file, ...args] = cores
    ? ['taskset', '-c', allowedCores().slice(0, cores).join(), ...command]
    : command;
  const threads = cores ? Object.fromEntries(THREAD_COUNTS.map((name) => [name, `${cores}`])) : {};
  const options = {
    cwd: ROOT,
    env: { ...ENVIRONMENT, ...threads },
    timeout: TIME_LIMIT_MS,
    maxBuffer: 1 << 28,
  };
  const running = promisify(execFile)(file, args, options);
  running.child.stdin!.end();
  return (await running).stdout;
}

let allowed: number[] | undefined;

function allowedCores(): number[] {
  if (!allowed) {
    const mask = BigInt(`0x${outputOf('taskset', '-p', `${process.pid}`).split(' ').at(-1)}`);
    allowed = Array.from(mask.toString(2), (_, core) => core).filter((core) => (mask >> BigInt(core)) & 1n);
  }
  return allowed;
}
