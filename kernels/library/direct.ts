// Runs a library kernel on the CPU at once, on ranges of the heap, without a queue.
import type { Launch } from '../device.ts';
import type { Element } from '../elements.ts';
import type { Kernel } from '../kernel.ts';
import { compile } from '../language/compile.ts';
import type { Part } from '../language/footprints.ts';
import { FIRST_ARGUMENT_INPUT } from '../language/ir.ts';
import type { Parameter } from '../language/signature.ts';
import { readSource } from '../language/source.ts';
import { Instance } from '../wasm/instance.ts';
import { space } from '../wasm/space.ts';

/** The most work-items of a call, and the most that a whole-number argument or a length may be. */
export const MOST = 2 ** 30;

/** A kernel whose arguments are arrays, which may overlap, and whole numbers from 0 to `MOST`. */
export class DirectKernel {
  private readonly instance: Instance;
  private readonly heapStart = space().heapStart();
  private readonly slots: number[];
  private readonly launch: Launch;
  private readonly part: Part = { first: [0, 0, 0], last: [0, 0, 0] };

  constructor({ fn, uses, precision }: Kernel, types: (Element | 'number')[]) {
    const parameters = types.map((element): Parameter =>
      element === 'number' ? { kind: element } : { kind: 'global', element },
    );
    const signature = {
      precision,
      parameters,
      dimensions: 1,
      local: undefined,
      shortRows: false,
      aliased: true,
      reduction: undefined,
    };
    const inputs = [MOST, 1, 1, ...types.map(() => MOST)];
    const { program } = compile(readSource(fn, uses), signature, inputs, {
      mayPin: false,
      unsettled: new Set(inputs.keys()),
    });
    this.instance = new Instance(program);
    this.slots = types.map((_, at) => types.slice(0, at).filter((type) => type !== 'number').length);
    this.launch = { extent: [1, 1, 1], inputs, arrays: [] };
  }

  setNumber(parameter: number, value: number): void {
    this.launch.inputs[FIRST_ARGUMENT_INPUT + parameter] = value;
  }

  /** Must be followed by `run` before any other kernel runs. `offset` counts bytes in the heap. */
  setArray(parameter: number, offset: number, length: number): void {
    this.setNumber(parameter, length);
    this.instance.setBase(this.slots[parameter], this.heapStart + offset);
  }

  run(count: number): void {
    if (count === 0) return;
    this.launch.inputs[0] = count;
    this.part.last[0] = count - 1;
    this.instance.prepare(this.launch.inputs, count);
    this.instance.run(this.part, this.launch);
  }
}
