// Runs a launch in parts, between which the event loop gets to turn.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Launch } from '../device.ts';
import type { ReduceOp } from '../kernel.ts';
import type { Compiled } from '../language/compile.ts';
import { combinerOf, identityOf, volumeOf, type Triple } from '../language/ir.ts';
import type { Instance } from './instance.ts';
import { partAt, sizeOf } from '../parts.ts';
import { bytesIn, copyOut, placeArrays } from './staging.ts';

const TURN_MS = 4;
const PART_MS = 0.5;
/** Where a turn of the event loop costs a copy, turns are longer by a millisecond for each so many bytes. */
const BYTES_PER_MS = 1 << 18;
/** A work-item without loops takes nanoseconds, while one with them may take any time. */
const PLAIN = { grain: 4096, first: 1 << 16, most: 1 << 22 };
const LOOPING = { grain: 64, first: 1, most: 1 << 16 };
/** A range of few work-items with loops may be one of very long work-items. */
const FEW = { ...LOOPING, grain: 16 };
const FEW_ITEMS = 4096;

/** The time that kernels have taken since the event loop last turned, which a run of short launches adds up too. */
let busyMs = 0;

/** A launch without loops of up to this many work-items is over so soon that reading the clock would slow it. */
const TINY_ITEMS = 256;
const TINY_MS = 0.002;
const ORIGIN: Triple = [0, 0, 0];

export function run(compiled: Compiled, instance: Instance, launch: Launch): number | Promise<number> {
  const { extent } = launch;
  const { local, reduction } = compiled.program;
  const tiny = !instance.plan.hasLoops && !local && extent[0] * extent[1] * extent[2] <= TINY_ITEMS;
  if (!tiny || busyMs >= TURN_MS) {
    const running = new Run(compiled, instance, launch);
    return running.advance() && busyMs < TURN_MS ? running.result() : finish(running);
  }
  busyMs += TINY_MS;
  const copies = placeArrays(compiled, instance, launch);
  try {
    instance.prepare(launch.inputs, PLAIN.grain, emptyResult(reduction));
    instance.run({ first: ORIGIN, last: [extent[0] - 1, extent[1] - 1, extent[2] - 1] }, launch);
  } finally {
    if (copies) copyOut(copies);
  }
  return corrected(instance.total(0), instance.total(1));
}

function emptyResult(reduction: ReduceOp | undefined): number {
  return reduction === 'all' ? 1 : reduction ? identityOf(combinerOf(reduction), 'f64') : 0;
}

function corrected(reduced: number, lost: number): number {
  return lost && Number.isFinite(reduced) ? reduced + lost : reduced;
}

async function finish(running: Run): Promise<number> {
  do {
    await nextTurn();
    busyMs = 0;
  } while (!running.advance());
  return running.result();
}

class Run {
  private readonly instance: Instance;
  private readonly launch: Launch;
  private readonly compiled: Compiled;
  private readonly total: number;
  /** The unit of a part along a row. It rests on the range alone, so that sums are grouped alike on every run. */
  private readonly grain: number;
  private readonly most: number;
  private size: number;
  private done = 0;
  private reduced: number;
  private lost = 0;

  constructor(compiled: Compiled, instance: Instance, launch: Launch) {
    const { local, reduction } = compiled.program;
    this.instance = instance;
    this.launch = launch;
    this.total = volumeOf(launch.extent);
    const pace = !instance.plan.hasLoops ? PLAIN : this.total > FEW_ITEMS ? LOOPING : FEW;
    const items = local ? volumeOf(local) : 1;
    this.grain = local ? 1 : pace.grain;
    this.compiled = compiled;
    this.most = Math.ceil(pace.most / items);
    this.size = Math.min(this.most, Math.ceil(pace.first / items));
    this.reduced = emptyResult(reduction);
  }

  /** Runs parts until it is time for the event loop to turn. Gives whether the launch is complete. */
  advance(): boolean {
    const { instance, launch, total } = this;
    if (this.done === total) return true;
    const copies = placeArrays(this.compiled, instance, launch);
    const turnMs = TURN_MS + (copies ? bytesIn(copies) / BYTES_PER_MS : 0);
    try {
      instance.prepare(launch.inputs, this.grain, this.reduced, this.lost);
      let before = performance.now();
      do {
        const part = partAt(launch.extent, this.done, this.size, this.grain);
        instance.run(part, launch);
        const now = performance.now();
        const size = sizeOf(part);
        this.done += size;
        this.size = Math.ceil(
          Math.min(this.most, 8 * Math.max(size, this.size), (size * PART_MS) / (now - before)),
        );
        busyMs += now - before;
        before = now;
      } while (this.done < total && busyMs < turnMs);
    } finally {
      if (copies) copyOut(copies);
    }
    this.reduced = instance.total(0);
    this.lost = instance.total(1);
    return this.done === total;
  }

  result(): number {
    return corrected(this.reduced, this.lost);
  }
}
