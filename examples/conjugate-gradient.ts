// tsmpirun -n 4 conjugate-gradient.ts [SIDE]
//
// Solves Poisson's equation on a square grid by conjugate gradients. Each rank has a band of rows, with a
// border of zeros and, above and below, a copy of its neighbour's nearest row.
import { alloc, createQueue, init, kernel } from 'tsmpi';

const TOLERANCE = 1e-10;

/** Sets `result` to the five-point Laplacian of `p`, and returns a term of their dot product. */
const applyMatrix = kernel((item, p: Float64Array, result: Float64Array, width: number) => {
  const at = (item.y + 1) * width + item.x + 1;
  const value = 4 * p[at] - p[at - 1] - p[at + 1] - p[at - width] - p[at + width];
  result[at] = value;
  return value * p[at];
});

/** Takes a step along `p`, and returns a term of the new residual's squared norm. */
const advance = kernel(
  (item, x: Float64Array, r: Float64Array, p: Float64Array, q: Float64Array, step: number) => {
    const at = item.globalId;
    const residual = r[at] - step * q[at];
    x[at] = x[at] + step * p[at];
    r[at] = residual;
    return residual * residual;
  },
);

const turn = kernel((item, p: Float64Array, r: Float64Array, factor: number) => {
  p[item.globalId] = r[item.globalId] + factor * p[item.globalId];
});

const world = await init();
const queue = await createQueue();
const side = Number(process.argv[2] ?? 256);
if (!Number.isInteger(side) || side < world.size)
  world.abort(2, 'SIDE must be a whole number, no less than the ranks');

const line = await world.cartesian([world.size]);
const { source: above, dest: below } = line.shift(0);
const { start, count: rows } = line.block(side);
const width = side + 2;
const length = (rows + 2) * width;
const [x, r, p, q] = Array.from({ length: 4 }, () => alloc(Float64Array, length));
const rowOfP = (row: number) => p.subarray(row * width, (row + 1) * width);

/** Sets `result` to the matrix times `p`, and gives its dot product with `p`. */
async function multiply(result: Float64Array): Promise<number> {
  await Promise.all([
    line.sendrecv(rowOfP(rows), below, above, { into: rowOfP(0) }),
    line.sendrecv(rowOfP(1), above, below, { into: rowOfP(rows + 1) }),
  ]);
  return line.allreduce(await queue.reduce([side, rows], 'sum', applyMatrix, p, result, width), 'sum');
}

async function step(size: number): Promise<number> {
  return line.allreduce(await queue.reduce(length, 'sum', advance, x, r, p, q, size), 'sum');
}

// The right-hand side is made from a known solution, so that the error can be measured.
const known = new Float64Array(length);
for (let row = 1; row <= rows; row++) {
  for (let column = 1; column <= side; column++) {
    const [u, v] = [column / (side + 1), (start + row) / (side + 1)];
    known[row * width + column] = u * (1 - u) * v * (1 - v) * Math.exp(u + 2 * v);
  }
}
p.set(known);
await multiply(r);
p.set(r);

const began = world.time();
let squaredNorm = await step(0);
const goal = squaredNorm * TOLERANCE ** 2;
let iterations = 0;
for (; squaredNorm > goal; iterations++) {
  const previous = squaredNorm;
  squaredNorm = await step(previous / (await multiply(q)));
  await queue.parallelFor(length, turn, p, r, squaredNorm / previous);
}
const seconds = world.time() - began;

let error = 0;
for (let at = width; at < length - width; at++) error = Math.max(error, Math.abs(x[at] - known[at]));
error = await line.allreduce(error, 'max');
if (world.rank === 0) {
  console.log(`${side * side} unknowns, ${iterations} iterations, ${seconds.toFixed(2)} s`);
  console.log(`largest error ${error.toExponential(1)}`);
}
