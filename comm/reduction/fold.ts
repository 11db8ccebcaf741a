// Reduces the same range of several arrays into others, a block at a time.
import { middleOf } from '../team.ts';
import { ELEMENT_BYTES } from '../values/parcel.ts';
import type { Region } from './region.ts';
import { isPrefix, type Reach } from './terms.ts';
import { BLOCK_BYTES, type BlockLoop, type Workbench } from './workbench.ts';

export class Fold {
  private readonly bench: Workbench;
  private readonly loop: BlockLoop;
  private readonly furthest: number;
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
    this.furthest = bench.furthest(type);
    this.elementBytes = ELEMENT_BYTES[type];
    this.inputs = inputs;
    this.outputs = outputs;
  }

  /** Output `i` gets the reduction of all the inputs or, for a scan, of those up to `i` or before it. */
  run(reach: Reach, byteLength: number): void {
    const isTotal = !isPrefix(reach);
    let first: Region | undefined;
    let outputCount = 0;
    for (const output of this.outputs) {
      if (output === undefined) continue;
      outputCount++;
      if (output.site <= Math.min(this.furthest, first?.site ?? this.furthest)) first = output;
    }
    // With two inputs within reach and one output, nothing has to stay in cache.
    const { inputs } = this;
    const isOnePass =
      isTotal &&
      first &&
      outputCount === 1 &&
      inputs.length === 2 &&
      Math.max(inputs[0].site, inputs[1].site) <= this.furthest;
    const blockBytes = isOnePass ? byteLength : BLOCK_BYTES;
    for (this.at = 0; this.at < byteLength; this.at += blockBytes) {
      this.byteLength = Math.min(blockBytes, byteLength - this.at);
      if (isTotal) this.total(first);
      else this.prefixes(reach === 'exclusive');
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
        !isExclusive && output && output.site <= this.furthest
          ? output.offset + at
          : this.bench.slot(place & 1);
      if (!isExclusive || place + 1 < inputs.length) {
        this.loop(upTo, before, this.load(place, place & 1), byteLength / this.elementBytes);
      }
      output?.store(isExclusive ? before : upTo, at, byteLength);
      before = upTo;
    }
  }

  private load(place: number, slot: number): number {
    const input = this.inputs[place];
    if (input.site <= this.furthest) return input.offset + this.at;
    const to = this.bench.slot(slot);
    input.load(to, this.at, this.byteLength);
    return to;
  }
}
