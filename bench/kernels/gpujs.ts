// The common kernels in gpu.js, on its WebAssembly back end. It has no scatter, and so no histogram.
import { createRequire } from 'node:module';
import { secondsPerCall, serve } from '../workers/worker.ts';
import { COMMON } from './common.ts';
import { digest } from './workload.ts';

interface Peer {
  (...args: unknown[]): Float32Array | Float32Array[];
  kernel: { constructor: { mode: string } };
}
const { GPU } = createRequire(import.meta.url)('gpu.js') as {
  GPU: new (options: object) => { createKernel(source: string, options: object): Peer };
};

const normal = `function normal(d) {
  const k = 1 / (1 + 0.2316419 * Math.abs(d));
  const series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
  const tail = 0.3989422804014327 * Math.exp(-0.5 * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}`;

/** Each takes the workload's arguments after the output, and gives its own element of that. */
const SOURCES: Record<string, string> = {
  saxpy: `function (a, xs, ys) { return a * xs[this.thread.x] + ys[this.thread.x]; }`,
  centroid: `function (xs, ys, cx, cy, k) {
    const px = xs[this.thread.x], py = ys[this.thread.x];
    let best = 0, least = 1e30;
    for (let c = 0; c < k; c++) {
      const dx = px - cx[c], dy = py - cy[c];
      const distance = dx * dx + dy * dy;
      if (distance < least) { least = distance; best = c; }
    }
    return best;
  }`,
  stencil: `function (grid, n) {
    const x = this.thread.x, y = this.thread.y;
    const i = y * n + x;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1)
      return 0.2 * (grid[i] + grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n]);
    return grid[i];
  }`,
  mandelbrot: `function (view, n, most) {
    const cr = view[0] + view[2] * this.thread.x, ci = view[1] + view[2] * this.thread.y;
    let zr = 0, zi = 0, count = 0;
    while (count < most && zr * zr + zi * zi <= 4) {
      const next = zr * zr - zi * zi + cr;
      zi = 2 * zr * zi + ci;
      zr = next;
      count++;
    }
    return count;
  }`,
  nbody: `function (xs, ys, zs, masses, n) {
    const x = xs[this.thread.x], y = ys[this.thread.x], z = zs[this.thread.x];
    let ax = 0, ay = 0, az = 0;
    for (let j = 0; j < n; j++) {
      const dx = xs[j] - x, dy = ys[j] - y, dz = zs[j] - z;
      const square = dx * dx + dy * dy + dz * dz + 0.01;
      const pull = masses[j] / (square * Math.sqrt(square));
      ax += dx * pull; ay += dy * pull; az += dz * pull;
    }
    return [ax, ay, az];
  }`,
  matmul: `function (a, b, n) {
    let sum = 0;
    for (let k = 0; k < n; k++) sum += a[this.thread.y * n + k] * b[k * n + this.thread.x];
    return sum;
  }`,
  blackScholes: `function (spots, strikes, years, rate, sigma) {
    const spot = spots[this.thread.x], strike = strikes[this.thread.x], time = years[this.thread.x];
    const spread = sigma * Math.sqrt(time);
    const d = (Math.log(spot / strike) + (rate + 0.5 * sigma * sigma) * time) / spread;
    return spot * normal(d) - strike * Math.exp(-rate * time) * normal(d - spread);
  }`,
  sparse: `function (starts, columns, values, vector) {
    const end = starts[this.thread.x + 1];
    let sum = 0;
    for (let k = starts[this.thread.x]; k < end; k++) sum += values[k] * vector[columns[k]];
    return sum;
  }`,
};

await serve<{ name: keyof typeof COMMON }>(async ({ name, budget }) => {
  const { range, args } = COMMON[name](Float32Array, 1);
  const peer = new GPU({ mode: 'webasm' }).createKernel(SOURCES[name], {
    output: [range].flat(),
    functions: [normal],
    loopMaxIterations: 1e6,
  });
  const run = (): ReturnType<Peer> => peer(...args.slice(1));
  const result = run();
  if (peer.kernel.constructor.mode !== 'webasm')
    throw new Error(`gpu.js did not compile ${name} to WebAssembly`);
  const check = digest(Array.isArray(result) ? result.flatMap((row) => [...row]) : result);
  return { value: await secondsPerCall(run, budget), check };
});
