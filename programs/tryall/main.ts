// Passes data through each of UPC's collectives in turn, on shared arrays, and checks it after every one.
import { init, type SharedArray } from 'tsmpi';
import { readOptions } from '../options.ts';

/** Elements in a block. */
const BLOCK = 17;
const MARK = 123321;

const world = await init();
const { rank, size } = world;
await readOptions(world, {
  name: 'tryall',
  summary: "Checks UPC's collectives on shared arrays. It prints one line when all is well.",
  options: {},
});

/** A vector has a block on each rank. A matrix has a row on each, as long as a vector. */
const ROW = BLOCK * size;
const vector = (): Promise<SharedArray<Int32Array>> => world.sharedArray(Int32Array, ROW, { block: BLOCK });
const matrix = (): Promise<SharedArray<Int32Array>> =>
  world.sharedArray(Int32Array, size * ROW, { block: ROW });

function series(length: number, element: (index: number) => number): Int32Array {
  return Int32Array.from({ length }, (_, index) => element(index));
}

function expect(step: string, actual: ArrayLike<number>, expected: ArrayLike<number>): void {
  for (let index = 0; index < Math.max(actual.length, expected.length); index++) {
    if (actual[index] === expected[index]) continue;
    world.abort(1, `tryall: ${step} gave ${actual[index]} at ${index}, not ${expected[index]}`);
  }
}

/** Park and Miller's generator, started differently on each rank. */
let state = 42 * rank + 1;
const draw = (): number => (state = (state * 48271) % 2147483647);

/** Rank 0 marks every row, so that a collective which skips an element is seen. */
async function mark(rows: SharedArray<Int32Array>): Promise<void> {
  if (rank === 0) await rows.put(0, new Int32Array(rows.length).fill(MARK));
  await world.barrier();
}

const a = await world.sharedArray(Int32Array, BLOCK, { block: BLOCK });
const [b, e, f, c, d] = await Promise.all([vector(), vector(), vector(), matrix(), matrix()]);

// Broadcast rank 0's block to every block of a vector.
const marked = series(BLOCK, (i) => MARK + i);
if (rank === 0) a.local.set(marked);
b.local.set(series(BLOCK, (i) => size + i));
await world.broadcast(a.local, { into: b.local });
expect('broadcast', b.local, marked);

// Gather the vector into every row of a matrix.
b.local.set(series(BLOCK, (i) => b.globalIndex(i)));
await mark(c);
await world.allgather(b.local, { into: c.local });
expect(
  'allgather',
  c.local,
  series(ROW, (i) => i),
);

// Make the rows differ, and transpose the matrix by blocks.
c.local.set(c.local.map((value) => value + 10 * rank));
await mark(d);
await world.exchange(c.local, { into: d.local });
await world.barrier();
if (rank === 0) {
  const [before, after] = await Promise.all([c.get(0, c.length), d.get(0, d.length)]);
  const mirror = (i: number): number =>
    Math.floor((i % ROW) / BLOCK) * ROW + Math.floor(i / ROW) * BLOCK + (i % BLOCK);
  expect(
    'exchange',
    after,
    series(c.length, (i) => before[mirror(i)]),
  );
}
await world.barrier();

// Add up each row, into the element of the vector with that row's number.
d.local.set(series(ROW, (i) => d.globalIndex(i)));
for (let row = 0; row < size; row++) {
  const sum = await d.reduce('sum', { start: row * ROW, count: ROW });
  if (rank === b.owner(row)) await b.put(row, [sum]);
}
await world.barrier();
const ownSum = Int32Array.of(d.local.reduce((sum, value) => sum + value));
expect('reduce', await b.get(rank, 1), ownSum);

// Gather the vector into one row after another, and scatter it back.
for (let root = 0; root < Math.ceil(size / 2); root++) {
  await world.barrier();
  await world.gather(b.local, { root, into: c.local });
  b.local.fill(MARK);
  await world.scatter(c.local, { root, into: b.local });
  expect('gather and scatter', await b.get(rank, 1), ownSum);
}
await world.barrier();

// Take the prefix sums of random numbers.
b.local.set(series(BLOCK, () => draw() % 53426));
await b.prefixReduce('sum', { into: e });
if (rank === 0) {
  let sum = 0;
  expect(
    'prefixReduce',
    await e.get(0, ROW),
    (await b.get(0, ROW)).map((value) => (sum += value)),
  );
}

// Sort a random key for each rank, with that rank's number carried in its low digits.
const keyOf = (entry: number): number => Math.floor(entry / size);
const entries = await world.sharedArray(Float64Array, size, { block: 1 });
if (rank === 0)
  await entries.put(
    0,
    Float64Array.from({ length: size }, (_, i) => draw() * size + i),
  );
await entries.sort({ compare: (x, y) => keyOf(x) - keyOf(y) });
if (rank > 0) {
  const keys = (await entries.get(rank - 1, 2)).map(keyOf);
  expect('sort', keys, keys.toSorted());
}

// The numbers carried along are now a permutation, by which the blocks move.
const order = await world.sharedArray(Int32Array, size, { block: 1 });
if (rank === 0)
  await order.put(
    0,
    Int32Array.from(await entries.get(0, size), (entry) => entry % size),
  );
await world.barrier();
const perm = await order.get(0, size);
await world.permute(e.local, perm, { into: f.local });
expect('permute', await f.get(perm[rank] * BLOCK, BLOCK), e.local);

await world.barrier();
if (rank === 0) console.log(`tryall: all is well on ${size} ${size === 1 ? 'rank' : 'ranks'}`);
