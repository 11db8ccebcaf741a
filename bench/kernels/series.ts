// Kernels on lists of numbers and bytes.
import { local } from 'tsmpi';
import { scattered, side, workload, type Maker, type Reals } from './workload.ts';

const GROUP = 256;

function nextState(state: number): number {
  return (Math.imul(state, 1664525) + 1013904223) >>> 0;
}

export const SERIES = {
  dot(Real, scale) {
    const n = 1_000_003 * scale;
    return workload(
      n,
      [scattered(new Real(n), 0, 1), scattered(new Real(n), 0, 1, 2)],
      (item, a: Reals, b: Reals) => {
        return a[item.globalId] * b[item.globalId];
      },
    );
  },

  matvec(Real, scale) {
    const n = side(1000, scale);
    return workload(
      n,
      [new Real(n), scattered(new Real(n * n), 0, 1), scattered(new Real(n), 0, 1, 2)],
      (item, out: Reals, matrix: Reals, vector: Reals) => {
        let sum = 0;
        for (let k = 0; k < vector.length; k++) sum += matrix[item.globalId * vector.length + k] * vector[k];
        out[item.globalId] = sum;
      },
      { output: 0 },
    );
  },

  neighbours(Real, scale) {
    const [n, axes, k] = [20_000 * scale, 24, 10];
    return workload(
      n,
      [new Real(n), scattered(new Real(n * axes), 0, 1), scattered(new Real(k * axes), 0, 1, 2), axes, k],
      (item, out: Reals, points: Reals, centres: Reals, axes: number, k: number) => {
        let least = Infinity;
        for (let c = 0; c < k; c++) {
          let square = 0;
          for (let d = 0; d < axes; d++)
            square += (points[item.globalId * axes + d] - centres[c * axes + d]) ** 2;
          least = Math.min(least, square);
        }
        out[item.globalId] = Math.sqrt(least);
      },
      { output: 0 },
    );
  },

  particles(Real, scale) {
    const n = 300_001 * scale;
    return workload(
      n,
      [new Real(3 * n), scattered(new Real(3 * n), -1, 1), scattered(new Real(3 * n), -1, 1, 2), 0.25],
      (item, out: Reals, places: Reals, speeds: Reals, dt: number) => {
        for (let axis = 0; axis < 3; axis++) {
          const at = 3 * item.globalId + axis;
          const moved = places[at] + dt * speeds[at];
          out[at] = moved > 1 ? 2 - moved : moved < -1 ? -2 - moved : moved;
        }
      },
      { output: 0 },
    );
  },

  fir(Real, scale) {
    const [n, taps] = [100_000 * scale, 63];
    return workload(
      n,
      [new Real(n), scattered(new Real(n), 0, 1), scattered(new Real(taps), 0, 1, 2)],
      (item, out: Reals, signal: Reals, taps: Reals) => {
        let sum = 0;
        for (let k = 0; k < taps.length; k++)
          if (item.globalId - k >= 0) sum += taps[k] * signal[item.globalId - k];
        out[item.globalId] = sum;
      },
      { output: 0 },
    );
  },

  compact(Real, scale) {
    const n = 1_000_000 * scale;
    return workload(
      n,
      [new Real(n), scattered(new Real(n), -1, 1)],
      (item, out: Reals, values: Reals) => {
        if (values[item.globalId] > 0) out[item.globalId] = Math.sqrt(values[item.globalId]);
      },
      { output: 0 },
    );
  },

  gather(Real, scale) {
    const n = 1_000_000 * scale;
    return workload(
      n,
      [new Real(n), scattered(new Real(50_000), 0, 1), scattered(new Int32Array(n), 0, 50_000, 2)],
      (item, out: Reals, table: Reals, indices: Int32Array) => {
        out[item.globalId] = table[indices[item.globalId]];
      },
      { output: 0 },
    );
  },

  search(Real, scale) {
    const n = 100_000 * scale;
    return workload(
      n,
      [new Int32Array(n), scattered(new Real(30_000), 0, 1).sort(), scattered(new Real(n), 0, 1, 2)],
      (item, places: Int32Array, sorted: Reals, keys: Reals) => {
        let low = 0;
        let high = sorted.length;
        while (low < high) {
          const middle = (low + high) >> 1;
          if (sorted[middle] < keys[item.globalId]) low = middle + 1;
          else high = middle;
        }
        places[item.globalId] = low;
      },
      { output: 0 },
    );
  },

  prefixSum(Real, scale) {
    const n = GROUP * 2000 * scale;
    return workload(
      { global: n, local: GROUP },
      [new Real(n), scattered(new Real(n), 0, 1), local<Reals>(Real, GROUP)],
      (item, out: Reals, values: Reals, sums: Reals) => {
        const id = item.localId;
        sums[id] = values[item.globalId];
        item.barrier();
        for (let gap = 1; gap < item.localSize; gap *= 2) {
          const earlier = id >= gap ? sums[id - gap] : 0;
          item.barrier();
          sums[id] += earlier;
          item.barrier();
        }
        out[item.globalId] = sums[id];
      },
      {
        output: 0,
        // The same steps as the kernel's.
        plain(out, values, _sums) {
          out.set(values);
          for (let first = 0; first < out.length; first += GROUP) {
            for (let gap = 1; gap < GROUP; gap *= 2) {
              for (let at = first + GROUP - 1; at >= first + gap; at--) out[at] += out[at - gap];
            }
          }
        },
      },
    );
  },

  fnv(_Real, scale) {
    const [n, length] = [50_000 * scale, 40];
    return workload(
      n,
      [new Uint32Array(n), scattered(new Uint8Array(n * length), 0, 256), length],
      (item, hashes: Uint32Array, bytes: Uint8Array, length: number) => {
        let hash = 0x811c9dc5 | 0;
        for (let k = 0; k < length; k++)
          hash = Math.imul(hash ^ bytes[item.globalId * length + k], 0x01000193);
        hashes[item.globalId] = hash;
      },
      { output: 0 },
    );
  },

  byteCounts(_Real, scale) {
    const n = 2_000_000 * scale;
    return workload(
      n,
      [new Int32Array(256), scattered(new Uint8Array(n), 0, 256)],
      (item, counts: Int32Array, bytes: Uint8Array) => {
        counts[bytes[item.globalId]]++;
      },
      { output: 0 },
    );
  },

  monteCarlo(_Real, scale) {
    return workload(
      10_000 * scale,
      [100],
      (item, darts: number) => {
        let state = nextState(Math.imul(item.globalId, 0x9e3779b9));
        let hits = 0;
        for (let dart = 0; dart < darts; dart++) {
          state = nextState(state);
          const u = state / 4294967296;
          state = nextState(state);
          const v = state / 4294967296;
          if (u * u + v * v < 1) hits++;
        }
        return hits;
      },
      { uses: () => [nextState] },
    );
  },

  collatz(_Real, scale) {
    return workload(20_000 * scale, [], (item) => {
      let steps = 0;
      for (let value = item.globalId + 1; value !== 1; steps++)
        value = value % 2 === 0 ? value / 2 : 3 * value + 1;
      return steps;
    });
  },

  primes(_Real, scale) {
    return workload(100_000 * scale, [], (item) => {
      const n = item.globalId + 2;
      let prime = 1;
      for (let d = 2; d * d <= n; d++) {
        if (n % d !== 0) continue;
        prime = 0;
        break;
      }
      return prime;
    });
  },

  gcd(_Real, scale) {
    const n = 100_000 * scale;
    return workload(
      n,
      [scattered(new Int32Array(n), 1, 1e7), scattered(new Int32Array(n), 1, 1e7, 2)],
      (item, as: Int32Array, bs: Int32Array) => {
        let a = as[item.globalId];
        let b = bs[item.globalId];
        while (b !== 0) {
          const rest = a % b;
          a = b;
          b = rest;
        }
        return a;
      },
    );
  },

  waves(Real, scale) {
    const n = 200_000 * scale;
    return workload(
      n,
      [new Real(n), scattered(new Real(n), 0.1, 20)],
      (item, out: Reals, angles: Reals) => {
        const angle = angles[item.globalId];
        out[item.globalId] = Math.sin(angle) * Math.cos(2 * angle) + Math.tanh(angle / 9) + angle ** 1.3;
      },
      { output: 0 },
    );
  },
} satisfies Record<string, Maker>;
