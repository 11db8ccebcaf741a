// One compilation of a kernel, and how it is launched.
//
// Most programs launch too few kernels for V8 to optimise this path, so it does little and keeps what it can.
import type { Compiled } from '../language/compile.ts';
import type { Program, Triple } from '../language/ir.ts';
import type { Address, Handle } from './driver.ts';
import type { Gpu } from './gpu.ts';
import { gridOf, type Grid } from './grid.ts';
import { baseAt, NUMBER, Parameter } from './layout.ts';
import { ENTRY, generate, type Generated } from './ptx/generate.ts';

export class Form {
  readonly compiled: Compiled;
  readonly generated: Generated;
  private readonly gpu: Gpu;
  /** For each global array, its slot in a launch and the word of the parameters at which its address starts. */
  private readonly arrays: { slot: number; word: number }[];
  private handle: Handle | undefined;
  private latest: { extent: Triple; grid: Grid } | undefined;

  /** A launch brings the tables of `general`, of which this form may need fewer. */
  constructor(gpu: Gpu, compiled: Compiled, general: Program) {
    this.gpu = gpu;
    this.compiled = compiled;
    this.generated = generate(compiled);
    this.arrays = compiled.program.arrays
      .filter(({ space }) => space === 'global')
      .map(({ slot, table }) => ({
        slot: table ? general.arrays.find((array) => array.table === table)!.slot : slot,
        word: baseAt(compiled.bands.length, slot) / 4,
      }));
  }

  /** For the part that follows the first `done` work-items, or groups. */
  gridFor(extent: Triple, done: number): Grid {
    const known = this.latest?.extent;
    if (done === 0 && known?.[0] === extent[0] && known[1] === extent[1] && known[2] === extent[2])
      return this.latest!.grid;
    const grid = gridOf(this.gpu, this.compiled.program, this.generated, extent, done);
    if (done === 0) this.latest = { extent, grid };
    return grid;
  }

  launch({ first, counts, blocks, threads }: Grid, inputs: number[], bases: Address[]): void {
    const { gpu, arrays } = this;
    const { ptx, sharedBytes } = this.generated;
    const { u32, f32, f64, list } = gpu.parameters;
    this.handle ??= gpu.load(ptx, ENTRY, sharedBytes, this);
    u32.set(counts, Parameter.counts / 4);
    for (let at = 0, offset = Parameter.numbers; at < 3 + inputs.length; at++, offset += NUMBER.bytes) {
      const number = at < 3 ? first[at] : inputs[at - 3];
      f64[(offset + NUMBER.f64) / 8] =
        u32[(offset + NUMBER.u32) / 4] =
        f32[(offset + NUMBER.f32) / 4] =
          number;
    }
    for (let at = 0; at < arrays.length; at++) {
      const { slot, word } = arrays[at];
      u32[word] = bases[slot];
      u32[word + 1] = bases[slot] / 2 ** 32;
    }
    const { driver } = gpu;
    // prettier-ignore
    const status = driver.raw.cuLaunchKernel(
      this.handle, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2], sharedBytes, null, list, null,
    );
    driver.check('cuLaunchKernel', status);
  }
}
