// tsmpirun -n 4 particles.ts [PARTICLES] [STEPS]
//
// Particles swim across a square that wraps around, and slow down in crowded cells, so jams form. Each rank
// has a rectangle of cells and the particles in it. After each step, those that have left migrate.
import { alloc, createQueue, free, init, kernel } from 'tsmpi';

/** Cells along each side. A cell is one unit wide. */
const SIDE = 64;
/** A particle is x, y, and its speed along each when it is alone. */
const FIELDS = 4;

const countCells = kernel(
  (item, particles: Float64Array, crowds: Int32Array) => {
    const at = item.globalId * FIELDS;
    crowds[(particles[at + 1] | 0) * SIDE + (particles[at] | 0)]++;
  },
  { uses: () => [SIDE, FIELDS] },
);

const swim = kernel(
  (item, particles: Float64Array, crowds: Int32Array, usualCrowd: number) => {
    const at = item.globalId * FIELDS;
    const crowding = crowds[(particles[at + 1] | 0) * SIDE + (particles[at] | 0)] / usualCrowd;
    for (let axis = 0; axis < 2; axis++) {
      const moved = particles[at + axis] + particles[at + 2 + axis] / (1 + crowding * crowding);
      const above = moved < 0 ? moved + SIDE : moved;
      particles[at + axis] = above < SIDE ? above : above - SIDE;
    }
  },
  { uses: () => [SIDE, FIELDS] },
);

const world = await init();
const queue = await createQueue();
const [total = 200_000, steps = 100] = process.argv.slice(2).map(Number);
if (![total, steps].every((n) => Number.isInteger(n) && n > 0)) world.abort(2, 'give whole numbers above 0');

const grid = await world.cartesian([0, 0], { periodic: true });
const owners = new Int32Array(SIDE * SIDE);
const [rows, columns] = [0, 1].map((axis) => grid.block(SIDE, { axis }));
for (let row = rows.start; row < rows.start + rows.count; row++) {
  owners.fill(grid.rank, row * SIDE + columns.start, row * SIDE + columns.start + columns.count);
}
await grid.allreduce(owners, 'max', { into: owners });

// Any rank makes any particle, and the first migration takes it home.
const share = world.block(total);
let count = share.count;
let particles = alloc(Float64Array, count * FIELDS);
for (let at = 0; at < particles.length; at++) {
  const random = scramble(share.start * FIELDS + at) / 2 ** 32;
  particles[at] = at % FIELDS < 2 ? SIDE * random : 2 * random - 1;
}
await migrate();

const crowds = alloc(Int32Array, SIDE * SIDE);
let migrations = 0;
for (let step = 0; step < steps; step++) {
  await queue.parallelFor(count, countCells, particles, crowds.fill(0));
  await queue.parallelFor(count, swim, particles, crowds, total / crowds.length);
  migrations += await migrate();
}

await queue.parallelFor(count, countCells, particles, crowds.fill(0));
const most = Math.max(...crowds);
const fullest = await grid.allreduce({ value: most, index: crowds.indexOf(most) }, 'maxloc');
const sums = await grid.allreduce(Float64Array.of(count, migrations), 'sum');
if (grid.rank === 0) {
  console.log(
    `${sums[0]} particles after ${steps} steps; cell ${fullest.index} is the fullest, with ${fullest.value}`,
  );
  console.log(`${sums[1]} migrations between ${grid.dims.join(' × ')} ranks`);
}

/** Sends each particle to the rank that owns its cell, and gives how many left. */
async function migrate(): Promise<number> {
  const leaving = Array.from({ length: grid.size }, (): number[] => []);
  const before = count;
  for (let at = (count - 1) * FIELDS; at >= 0; at -= FIELDS) {
    const owner = owners[(particles[at + 1] | 0) * SIDE + (particles[at] | 0)];
    if (owner === grid.rank) continue;
    // The last particle fills the hole.
    count--;
    for (let field = 0; field < FIELDS; field++) {
      leaving[owner].push(particles[at + field]);
      particles[at + field] = particles[count * FIELDS + field];
    }
  }
  const left = before - count;
  for (const arrivals of await grid.exchange(leaving.map((part) => new Float64Array(part)))) {
    const needed = count * FIELDS + arrivals.length;
    if (needed > particles.length) {
      const larger = alloc(Float64Array, 2 * needed);
      larger.set(particles);
      free(particles);
      particles = larger;
    }
    particles.set(arrivals, count * FIELDS);
    count = needed / FIELDS;
  }
  return left;
}

/** 32 bits that look random, and are the same on every rank. */
function scramble(index: number): number {
  let bits = index + 1;
  for (let round = 0; round < 3; round++) bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  return bits >>> 0;
}
