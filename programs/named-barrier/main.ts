// Passes values from producer to consumer sub-groups through local memory and a named barrier, on every rank.
import { createQueue, init, kernel, local } from 'tsmpi';
import { readOptions } from '../options.ts';

const LANES = 16;
const BARRIER = 1;
const UNTOUCHED = -1;
/** The number of work-groups, and of sub-groups in each. */
const CASES = [
  [2, 8],
  [4, 8],
  [8, 8],
  [4, 32],
  [16, 16],
  [32, 32],
];

/** Each even sub-group produces its global number, which the next one consumes and stores in the producer's place. */
const handOver = kernel(
  (item, out: Int32Array, shared: Int32Array) => {
    const { id, size } = item.subGroup;
    const pairs = item.localSize / size / 2;
    const produces = id % 2 === 0;
    shared[item.localId] = UNTOUCHED;
    item.barrier();
    if (produces) shared[item.localId] = item.groupId * 2 * pairs + id;
    item.signal(BARRIER, produces ? 'producer' : 'consumer', pairs, pairs);
    if (!produces) {
      item.wait(BARRIER);
      out[item.globalId - size] = shared[item.localId - size];
    }
  },
  { uses: () => [BARRIER, UNTOUCHED] },
);

async function firstMistake(groups: number, subGroups: number): Promise<string | undefined> {
  const size = subGroups * LANES;
  const out = new Int32Array(groups * size).fill(UNTOUCHED);
  await queue.parallelFor({ global: out.length, local: size }, handOver, out, local(Int32Array, size));
  const expected = (at: number): number =>
    Math.floor(at / LANES) % 2 === 0 ? Math.floor(at / LANES) : UNTOUCHED;
  const wrong = out.findIndex((value, at) => value !== expected(at));
  return wrong < 0
    ? undefined
    : `on rank ${world.rank}, element ${wrong} is ${out[wrong]}, not ${expected(wrong)}`;
}

const [world, queue] = await Promise.all([init(), createQueue()]);
await readOptions(world, {
  name: 'named-barrier',
  summary: 'Checks named barriers between sub-groups, in six shapes of launch on every rank.',
  options: {},
});

if (world.rank === 0) console.log(`Running on ${world.size} × ${queue.device.name}`);
for (const [at, [groups, subGroups]] of CASES.entries()) {
  const mistakes = await world.allgather(await firstMistake(groups, subGroups));
  const mistake = mistakes.find((found) => found !== undefined);
  if (mistake) process.exitCode = 1;
  const shape = `${groups} groups of ${subGroups} sub-groups, ${groups * subGroups * LANES} work-items`;
  if (world.rank === 0) console.log(`case ${at + 1}: ${shape}: ${mistake ? `FAILED ${mistake}` : 'passed'}`);
}
