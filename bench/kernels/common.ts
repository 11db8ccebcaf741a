// Ten kernels that many users write.
import { scattered, side, workload, type Maker, type Reals } from './workload.ts';

/** The normal distribution, by formula 26.2.17 of Abramowitz and Stegun. */
function normal(d: number): number {
  const k = 1 / (1 + 0.2316419 * Math.abs(d));
  const series =
    k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
  const tail = 0.3989422804014327 * Math.exp(-0.5 * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

export const COMMON = {
  saxpy(Real, scale) {
    const n = 2 ** 20 * scale;
    return workload(
      n,
      [new Real(n), 2.5, scattered(new Real(n), 0, 1), scattered(new Real(n), 0, 1, 2)],
      (item, out: Reals, a: number, x: Reals, y: Reals) => {
        const i = item.globalId;
        out[i] = a * x[i] + y[i];
      },
      { output: 0 },
    );
  },

  centroid(Real, scale) {
    const [n, k] = [2 ** 20 * scale, 20];
    const points = (count: number, seed: number): Reals => scattered(new Real(count), 0, 100, seed);
    return workload(
      n,
      [new Int32Array(n), points(n, 1), points(n, 2), points(k, 3), points(k, 4), k],
      (item, labels: Int32Array, xs: Reals, ys: Reals, cx: Reals, cy: Reals, k: number) => {
        const i = item.globalId;
        const px = xs[i];
        const py = ys[i];
        let best = 0;
        let least = Infinity;
        for (let c = 0; c < k; c++) {
          const dx = px - cx[c];
          const dy = py - cy[c];
          const distance = dx * dx + dy * dy;
          if (distance < least) {
            least = distance;
            best = c;
          }
        }
        labels[i] = best;
      },
      { output: 0 },
    );
  },

  stencil(Real, scale) {
    const n = side(1024, scale);
    return workload(
      [n, n],
      [new Real(n * n), scattered(new Real(n * n), 0, 1), n],
      (item, next: Reals, grid: Reals, n: number) => {
        const i = item.y * n + item.x;
        if (item.x > 0 && item.x < n - 1 && item.y > 0 && item.y < n - 1) {
          next[i] = 0.2 * (grid[i] + grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n]);
        } else {
          next[i] = grid[i];
        }
      },
      { output: 0 },
    );
  },

  mandelbrot(Real, scale) {
    const n = side(512, scale);
    return workload(
      [n, n],
      [new Int32Array(n * n), Real.of(-2, -1.25, 2.5 / n), n, 200],
      (item, counts: Int32Array, view: Reals, n: number, most: number) => {
        const cr = view[0] + item.x * view[2];
        const ci = view[1] + item.y * view[2];
        let zr = 0;
        let zi = 0;
        let count = 0;
        while (count < most && zr * zr + zi * zi <= 4) {
          const next = zr * zr - zi * zi + cr;
          zi = 2 * zr * zi + ci;
          zr = next;
          count++;
        }
        counts[item.y * n + item.x] = count;
      },
      { output: 0 },
    );
  },

  nbody(Real, scale) {
    const n = side(2048, scale);
    const [xs, ys, zs, masses] = [1, 2, 3, 4].map((seed) => scattered(new Real(n), 0, 1, seed));
    return workload(
      n,
      [new Real(3 * n), xs, ys, zs, masses, n],
      (item, out: Reals, xs: Reals, ys: Reals, zs: Reals, masses: Reals, n: number) => {
        const i = item.globalId;
        let ax = 0;
        let ay = 0;
        let az = 0;
        for (let j = 0; j < n; j++) {
          const dx = xs[j] - xs[i];
          const dy = ys[j] - ys[i];
          const dz = zs[j] - zs[i];
          const square = dx * dx + dy * dy + dz * dz + 0.01;
          const pull = masses[j] / (square * Math.sqrt(square));
          ax += dx * pull;
          ay += dy * pull;
          az += dz * pull;
        }
        out[3 * i] = ax;
        out[3 * i + 1] = ay;
        out[3 * i + 2] = az;
      },
      { output: 0 },
    );
  },

  matmul(Real, scale) {
    const n = side(256, scale);
    return workload(
      [n, n],
      [new Real(n * n), scattered(new Real(n * n), 0, 1), scattered(new Real(n * n), 0, 1, 2), n],
      (item, c: Reals, a: Reals, b: Reals, n: number) => {
        let sum = 0;
        for (let k = 0; k < n; k++) sum += a[item.y * n + k] * b[k * n + item.x];
        c[item.y * n + item.x] = sum;
      },
      { output: 0 },
    );
  },

  blackScholes(Real, scale) {
    const n = 2 ** 18 * scale;
    const [spots, strikes] = [1, 2].map((seed) => scattered(new Real(n), 10, 100, seed));
    return workload(
      n,
      [new Real(n), spots, strikes, scattered(new Real(n), 0.25, 10, 3), 0.02, 0.3],
      (item, calls: Reals, spots: Reals, strikes: Reals, years: Reals, rate: number, sigma: number) => {
        const i = item.globalId;
        const spread = sigma * Math.sqrt(years[i]);
        const d = (Math.log(spots[i] / strikes[i]) + (rate + 0.5 * sigma * sigma) * years[i]) / spread;
        calls[i] = spots[i] * normal(d) - strikes[i] * Math.exp(-rate * years[i]) * normal(d - spread);
      },
      { output: 0, uses: () => [normal] },
    );
  },

  hashing(_Real, scale) {
    const n = 2 ** 20 * scale;
    return workload(
      n,
      [new Uint32Array(n), scattered(new Uint32Array(n), 0, 2 ** 24)],
      (item, hashes: Uint32Array, keys: Uint32Array) => {
        let hash = keys[item.globalId] | 0;
        for (let round = 0; round < 4; round++) {
          hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
          hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
        }
        hashes[item.globalId] = hash ^ (hash >>> 16);
      },
      { output: 0 },
    );
  },

  histogram(Real, scale) {
    const n = 2 ** 21 * scale;
    return workload(
      n,
      [new Uint32Array(256), scattered(new Real(n), 0, 1)],
      (item, bins: Uint32Array, values: Reals) => {
        bins[Math.floor(values[item.globalId] * 256)]++;
      },
      { output: 0 },
    );
  },

  sparse(Real, scale) {
    const n = 2 ** 17 * scale;
    const starts = scattered(new Int32Array(n + 1), 4, 21).fill(0, 0, 1);
    for (let row = 1; row <= n; row++) starts[row] += starts[row - 1];
    const columns = scattered(new Int32Array(starts[n]), 0, n, 2);
    return workload(
      n,
      [
        new Real(n),
        starts,
        columns,
        scattered(new Real(starts[n]), 0, 1, 3),
        scattered(new Real(n), 0, 1, 4),
      ],
      (item, out: Reals, starts: Int32Array, columns: Int32Array, values: Reals, vector: Reals) => {
        const row = item.globalId;
        let sum = 0;
        for (let k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * vector[columns[k]];
        out[row] = sum;
      },
      { output: 0 },
    );
  },
} satisfies Record<string, Maker>;
