// Every benchmark kernel by name, and how one is launched on a queue or run as plain JavaScript.
import { kernel, type Item, type Precision, type Queue } from 'tsmpi';
import { COMMON } from './common.ts';
import { IMAGES } from './images.ts';
import { SERIES } from './series.ts';
import type { Maker, Workload } from './workload.ts';

export const WORKLOADS: Record<string, Maker> = { ...COMMON, ...IMAGES, ...SERIES };

/** `args` are the workload's, or copies of them in `alloc` arrays or buffers. */
export function launcherOf(
  queue: Queue,
  { range, fn, uses, output }: Workload,
  precision: Precision,
  args: unknown[],
): () => Promise<number | void> {
  const compiled = kernel(fn as (item: Item, ...args: unknown[]) => number, { uses, precision });
  return output === undefined
    ? () => queue.reduce(range, 'sum', compiled, ...args)
    : () => queue.parallelFor(range, compiled, ...args);
}

let loops = 0;

/** The kernel's body, written out within plain loops over the range. */
export function plainLoopOf({ range, fn, uses, args, plain }: Workload): () => number | void {
  if (plain) return () => plain(...(args as never[]));
  const [nx, ny = 1, nz = 1] = [range].flat() as number[];
  const [, parameters, body] = /^\(?item,?([^)]*)\)?\s*=>\s*(\{.*\})$/s.exec(String(fn))!;
  const outer = uses ? /\[(.*)\]/.exec(String(uses))![1] : '';
  const inlined = body
    .replaceAll(/item\.globalId/g, ny * nz === 1 ? '$x' : '($x + $nx * ($y + $ny * $z))')
    .replaceAll(/item\.([xyz])\b/g, '$$$1')
    .replaceAll('return', '$sum +=');
  // The number keeps V8 from sharing what it has learnt about types with a loop of the same text.
  const text = `return function loop${loops++}($nx, $ny, $nz, ${parameters}) {
    let $sum = 0;
    for (let $z = 0; $z < $nz; $z++) for (let $y = 0; $y < $ny; $y++) for (let $x = 0; $x < $nx; $x++) ${inlined}
    return $sum;
  }`;
  // oxlint-disable-next-line typescript/no-implied-eval
  const loop = new Function(outer, text)(...(uses?.() ?? [])) as (...args: unknown[]) => number;
  return () => loop(nx, ny, nz, ...args);
}
