// What the NAS Parallel Benchmarks share: their random numbers, command line and verdict.
import { helper, type Communicator } from 'tsmpi';
import { readOptions } from './options.ts';

export const MULTIPLIER = 1220703125;
export const MODULUS = 2 ** 46;
const HALF = 2 ** 23;

/** `a * b` modulo 2⁴⁶, in halves whose products fit a double. */
export const multiply = helper(
  (a: number, b: number) => {
    const aHigh = Math.floor(a / HALF);
    const bHigh = Math.floor(b / HALF);
    const aLow = a - aHigh * HALF;
    const bLow = b - bHigh * HALF;
    const middle = aHigh * bLow + aLow * bHigh;
    const product = (middle - Math.floor(middle / HALF) * HALF) * HALF + aLow * bLow;
    return product - Math.floor(product / MODULUS) * MODULUS;
  },
  { uses: () => [HALF, MODULUS] },
);

/** The generator's state after `draws` draws from `seed`, so that a work-item can start anywhere. */
export const skipAhead = helper(
  (seed: number, draws: number) => {
    let state = seed;
    let power = MULTIPLIER;
    for (let left = draws | 0; left > 0; left >>= 1) {
      if (left & 1) state = multiply(state, power);
      power = multiply(power, power);
    }
    return state;
  },
  { uses: () => [MULTIPLIER, multiply] },
);

export async function readClass(world: Communicator, name: string, summary: string): Promise<'S' | 'W'> {
  const options = await readOptions(world, {
    name,
    summary,
    options: { class: { describe: 'The problem size', choices: ['S', 'W'], default: 'S' } },
  });
  return options.class;
}

/** Prints the speed and the verdict on rank 0. With any `faults`, the job fails. */
export function conclude(world: Communicator, operations: number, seconds: number, faults: string[]): void {
  if (world.rank !== 0) return;
  console.log(`time: ${seconds.toFixed(3)} s, ${(operations / seconds / 1e6).toFixed(1)} Mop/s`);
  if (faults.length > 0) world.abort(1, `verification FAILED: ${faults.join('; ')}`);
  console.log('verification SUCCESSFUL');
}
