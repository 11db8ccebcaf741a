// Kernels in the forms that compilers and minifiers rewrite. It prints two sums and an error.
import { createQueue, helper, kernel, local, type Item } from 'tsmpi';
import { area, SIDE } from './shapes.ts';

const OFFSETS = { first: 0.5 } as const;

const square = helper((side: number): number => area(side, side), { uses: () => [area] });

const mixed = kernel(
  (item: Item, values: Float64Array, scale: number): number => {
    const half = (value: number): number => value / 2.0;
    function clamp(value: number): number {
      if (value > 40) return 40;
      return value;
    }
    let total = OFFSETS.first as number;
    let found = false;
    for (let k = 0; k < SIDE; k++) {
      if (item.globalId % 2 === 0) total += half(values[item.globalId]!);
      else if (!found) {
        found = true;
        total -= 1e3;
      }
    }
    while (true) {
      if (total > -10) break;
      total /= 2;
    }
    return found && total === Infinity ? -1 : clamp(square(total)) * scale;
  },
  { uses: () => [OFFSETS, SIDE, square] },
);

const handOver = kernel((item, shared: Int32Array) => {
  const produces = item.subGroup.id === 0;
  if (produces) shared[item.localId] = item.localId;
  if (produces) item.signal(1, 'producer', 1, 1);
  else item.signal(1, 'consumer', 1, 1);
  if (produces) return 0;
  item.wait(1);
  return shared[item.localId - 16];
});

const faulty = kernel((item, values: Float64Array) => {
  const shifted: number = item.globalId + 1;
  return (2 as number) * values[shifted];
});

async function main(): Promise<void> {
  const queue = await createQueue();
  const values = Float64Array.from({ length: 20 }, (_, at) => at);
  console.log(await queue.reduce(20, 'sum', mixed, values, 2));
  console.log(await queue.reduce({ global: 32, local: 32 }, 'sum', handOver, local(Int32Array, 16)));
  await queue.reduce(20, 'sum', faulty, values).catch((error: Error) => console.log(error.message));
}

void main();
