// Kernels on grids and images.
import { local, type Item } from 'tsmpi';
import { scattered, side, workload, type Maker, type Reals } from './workload.ts';

const TILE = 16;

function scene(x: number, y: number, z: number): number {
  const sphere = Math.sqrt(x * x + y * y + (z - 4) * (z - 4)) - 1.2;
  return Math.min(sphere, y + 1);
}

function wrap(at: number, length: number): number {
  return (at + length) % length;
}

function transposed(out: Reals, grid: Reals, n: number, _tile: Reals): void {
  for (let y = 0; y < n; y++) for (let x = 0; x < n; x++) out[x * n + y] = grid[y * n + x];
}

export const IMAGES = {
  convolution(Real, scale) {
    const [width, height] = [side(701, scale), side(499, scale)];
    return workload(
      [width, height],
      [
        new Real(width * height),
        scattered(new Real(width * height), 0, 1),
        scattered(new Real(49), 0, 1),
        width,
        height,
        3,
      ],
      (item, out: Reals, image: Reals, weights: Reals, width: number, height: number, radius: number) => {
        let sum = 0;
        for (let dy = -radius; dy <= radius; dy++) {
          for (let dx = -radius; dx <= radius; dx++) {
            const column = Math.min(Math.max(item.x + dx, 0), width - 1);
            const row = Math.min(Math.max(item.y + dy, 0), height - 1);
            sum += image[row * width + column] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
          }
        }
        out[item.y * width + item.x] = sum;
      },
      { output: 0 },
    );
  },

  blur(Real, scale) {
    const n = side(600, scale);
    return workload(
      n * n,
      [new Real(n * n), scattered(new Real(n * n), 0, 1), n, 4],
      (item, out: Reals, image: Reals, n: number, radius: number) => {
        const column = item.globalId % n;
        const row = Math.floor(item.globalId / n);
        let sum = 0;
        let count = 0;
        for (let r = row - radius; r <= row + radius; r++) {
          for (let c = column - radius; c <= column + radius; c++) {
            if (r < 0 || r >= n || c < 0 || c >= n) continue;
            sum += image[r * n + c];
            count++;
          }
        }
        out[item.globalId] = sum / count;
      },
      { output: 0 },
    );
  },

  life(_Real, scale) {
    const n = side(1000, scale);
    return workload(
      [n, n],
      [new Uint8Array(n * n), scattered(new Uint8Array(n * n), 0, 1.5), n],
      (item, next: Uint8Array, cells: Uint8Array, n: number) => {
        let neighbours = 0;
        for (let dy = -1; dy <= 1; dy++) {
          for (let dx = -1; dx <= 1; dx++) {
            if (dx !== 0 || dy !== 0) neighbours += cells[wrap(item.y + dy, n) * n + wrap(item.x + dx, n)];
          }
        }
        const alive = cells[item.y * n + item.x] === 1;
        next[item.y * n + item.x] = neighbours === 3 || (alive && neighbours === 2) ? 1 : 0;
      },
      { output: 0, uses: () => [wrap] },
    );
  },

  grey(_Real, scale) {
    const n = 1_000_003 * scale;
    return workload(
      n,
      [new Uint8ClampedArray(4 * n), scattered(new Uint8ClampedArray(4 * n), 0, 256)],
      (item, out: Uint8ClampedArray, rgba: Uint8ClampedArray) => {
        const at = 4 * item.globalId;
        const grey = 0.299 * rgba[at] + 0.587 * rgba[at + 1] + 0.114 * rgba[at + 2];
        out[at] = grey;
        out[at + 1] = grey;
        out[at + 2] = grey;
        out[at + 3] = rgba[at + 3];
      },
      { output: 0 },
    );
  },

  resize(Real, scale) {
    const [from, to] = [side(640, scale), side(900, scale)];
    return workload(
      [to, to],
      [new Real(to * to), scattered(new Real(from * from), 0, 1), from, to],
      (item, out: Reals, image: Reals, from: number, to: number) => {
        const u = (item.x * (from - 1)) / to;
        const v = (item.y * (from - 1)) / to;
        const [column, row] = [Math.floor(u), Math.floor(v)];
        const at = row * from + column;
        const top = image[at] + (image[at + 1] - image[at]) * (u - column);
        const bottom = image[at + from] + (image[at + from + 1] - image[at + from]) * (u - column);
        out[item.y * to + item.x] = top + (bottom - top) * (v - row);
      },
      { output: 0 },
    );
  },

  transpose(Real, scale) {
    const n = side(1000, scale);
    return workload(
      [n, n],
      [new Real(n * n), scattered(new Real(n * n), 0, 1), n],
      (item, out: Reals, grid: Reals, n: number) => {
        out[item.x * n + item.y] = grid[item.y * n + item.x];
      },
      { output: 0 },
    );
  },

  tiledTranspose(Real, scale) {
    const n = TILE * side(63, scale);
    return workload(
      { global: [n, n], local: [TILE, TILE] },
      [new Real(n * n), scattered(new Real(n * n), 0, 1), n, local<Reals>(Real, TILE * (TILE + 1))],
      (item: Item, out: Reals, grid: Reals, n: number, tile: Reals) => {
        const { localX, localY } = item;
        tile[localY * (TILE + 1) + localX] = grid[item.y * n + item.x];
        item.barrier();
        out[(item.groupX * TILE + localY) * n + item.groupY * TILE + localX] =
          tile[localX * (TILE + 1) + localY];
      },
      { output: 0, uses: () => [TILE], plain: transposed },
    );
  },

  tiledMatmul(Real, scale) {
    const n = TILE * side(16, scale);
    const [a, b] = [1, 2].map((seed) => scattered(new Real(n * n), 0, 1, seed));
    const tile = local<Reals>(Real, TILE * TILE);
    return workload(
      { global: [n, n], local: [TILE, TILE] },
      [new Real(n * n), a, b, n, tile, tile],
      (item, c: Reals, a: Reals, b: Reals, n: number, left: Reals, right: Reals) => {
        const { x, y, localX, localY } = item;
        let sum = 0;
        for (let first = 0; first < n; first += TILE) {
          left[localY * TILE + localX] = a[y * n + first + localX];
          right[localY * TILE + localX] = b[(first + localY) * n + x];
          item.barrier();
          for (let k = 0; k < TILE; k++) sum += left[localY * TILE + k] * right[k * TILE + localX];
          item.barrier();
        }
        c[y * n + x] = sum;
      },
      {
        output: 0,
        uses: () => [TILE],
        plain(c, a, b, n, _left, _right) {
          for (let at = 0; at < n * n; at++) {
            const x = at % n;
            let sum = 0;
            for (let k = 0; k < n; k++) sum += a[at - x + k] * b[k * n + x];
            c[at] = sum;
          }
        },
      },
    );
  },

  heat3d(Real, scale) {
    const n = Math.round(100 * Math.cbrt(scale));
    return workload(
      [n - 2, n - 2, n - 2],
      [new Real(n ** 3), scattered(new Real(n ** 3), 0, 1), n, 0.1],
      (item, next: Reals, u: Reals, n: number, rate: number) => {
        const i = ((item.z + 1) * n + item.y + 1) * n + item.x + 1;
        next[i] =
          u[i] + rate * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6 * u[i]);
      },
      { output: 0 },
    );
  },

  rayMarch(Real, scale) {
    const n = side(300, scale);
    return workload(
      [n, n],
      [new Real(n * n), Real.of(2 / n), n],
      (item, depths: Reals, pixel: Reals, n: number) => {
        const u = item.x * pixel[0] - 1;
        const v = item.y * pixel[0] - 1;
        const length = Math.sqrt(u * u + v * v + 1);
        let depth = 0;
        for (let step = 0; step < 64; step++) {
          const distance = scene((depth * u) / length, (depth * v) / length, depth / length);
          if (distance < 0.001 || depth > 20) break;
          depth += distance;
        }
        depths[item.y * n + item.x] = depth;
      },
      { output: 0, uses: () => [scene] },
    );
  },

  median(Real, scale) {
    const n = side(400, scale);
    return workload(
      [n - 2, n - 2],
      [new Real(n * n), scattered(new Real(n * n), 0, 1), n],
      (item, out: Reals, image: Reals, n: number) => {
        const window = new Float64Array(9);
        for (let k = 0; k < 9; k++) {
          const value = image[(item.y + Math.floor(k / 3)) * n + item.x + (k % 3)];
          let at = k;
          for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
          window[at] = value;
        }
        out[item.y * n + item.x] = window[4];
      },
      { output: 0 },
    );
  },
} satisfies Record<string, Maker>;
