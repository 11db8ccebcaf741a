// Reduces the same range of several arrays into others, a block at a time.
import { middleOf } from '../team.ts';
import { ELEMENT_BYTES } from '../values/parcel.ts';
import type { Region } from './region.ts';
import { BLOCK_BYTES, type BlockLoop, type Workbench } from './workbench.ts';

/** What goes to output `i`: the reduction of all the inputs, of those up to `i`, or of those before it. */
export type Extent = 'total' | 'inclusive' | 'exclusive';

export class Fold {
  private readonly bench: Workbench;
  private readonly loop: BlockLoop;
  private readonly reach: number;
  private readonly elementBytes: number;
  private readonly inputs: readonly Region[];
  /** An output may be the very same elements as the input of its place. */
  private readonly outputs: readonly (Region | undefined)[];
  private at = 0;
  private byteLength = 0;

  constructor(
    bench: Workbench,
    code: number,
    type: number,
    inputs: readonly Region[],
    outputs: readonly (Region | undefined)[],
  ) {
    this.bench = bench;
    this.loop = bench.loop(code, type);
    this.reach = bench.reach(type);
    this.elementBytes = ELEMENT_BYTES[type];
    this.inputs = inputs;
    this.outputs = outputs;
  }

  /** Works on the bytes from `start` to `end`. */
  run(extent: Extent, start: number, end: number): void {
    let first: Region | undefined;
    let outputCount = 0;
    for (const output of this.outputs) {
      if (output === undefined) continue;
      outputCount++;
      if (output.site <= Math.min(this.reach, first?.site ?? this.reach)) first = output;
    }
    // Two inputs within reach need no slot, and with one output nothing has to stay in cache at all.
    const [a, b] = this.inputs;
    const isDirect =
      extent === 'total' && first && this.inputs.length === 2 && Math.max(a.site, b.site) <= this.reach;
    const blockBytes = !isDirect ? BLOCK_BYTES : outputCount === 1 ? end - start : 4 * BLOCK_BYTES;
    for (this.at = start; this.at < end; this.at += blockBytes) {
      this.byteLength = Math.min(blockBytes, end - this.at);
      if (extent === 'total') this.total(first);
      else this.prefixes(extent === 'exclusive');
    }
  }

  private total(first: Region | undefined): void {
    const result = this.subtree(
      0,
      this.inputs.length,
      0,
      first ? first.offset + this.at : this.bench.slot(0),
    );
    for (const output of this.outputs) output?.store(result, this.at, this.byteLength);
  }

  /** The offset of the reduction of those inputs: `to`, unless there is only one. Uses slots from `slot` on. */
  private subtree(start: number, end: number, slot: number, to: number): number {
    if (end - start === 1) return this.load(start, slot);
    const middle = middleOf(start, end);
    const left = this.subtree(start, middle, slot, this.bench.slot(slot));
    const right = this.subtree(middle, end, slot + 1, this.bench.slot(slot + 1));
    this.loop(to, left, right, this.byteLength / this.elementBytes);
    return to;
  }

  private prefixes(isExclusive: boolean): void {
    const { inputs, outputs, at, byteLength } = this;
    let before = this.load(0, 0);
    outputs[0]?.store(before, at, byteLength);
    for (let place = 1; place < inputs.length; place++) {
      const output = outputs[place];
      // The input is read before its output, which may be the same elements, is written.
      const upTo =
        !isExclusive && output && output.site <= this.reach ? output.offset + at : this.bench.slot(place & 1);
      if (!isExclusive || place + 1 < inputs.length) {
        this.loop(upTo, before, this.load(place, place & 1), byteLength / this.elementBytes);
      }
      output?.store(isExclusive ? before : upTo, at, byteLength);
      before = upTo;
    }
  }

  private load(place: number, slot: number): number {
    const input = this.inputs[place];
    if (input.site <= this.reach) return input.offset + this.at;
    const to = this.bench.slot(slot);
    input.load(to, this.at, this.byteLength);
    return to;
  }
}
