// A program as machine code, which runs one part of a range at each call.
import type { Launch } from '../device.ts';
import { Faults, type Culprit } from '../faults.ts';
import type { Part } from '../language/footprints.ts';
import type { KernelArray, Program, Triple } from '../language/ir.ts';
import { Field } from './control-block.ts';
import { encode } from './encode.ts';
import { MARGIN, type FaultSite } from './frame.ts';
import { generate, type Generated } from './generate.ts';
import { times } from './lanes.ts';
import { BARRIER_IMPORTS, NamedBarriers } from './named-barriers.ts';
import { Chooser } from './occupancy.ts';
import { plan, type Plan } from './plan.ts';
import { isVarying } from './shapes.ts';
import { instantiate, space, writeAddress, type Reachable } from './space.ts';

/** All kernels share the room for records, which grows when it must. */
let records: Reachable | undefined;

export class Instance {
  readonly plan: Plan;
  /** The global arrays that the code uses. */
  readonly arrays: KernelArray[];
  private readonly program: Program;
  private readonly generated: Omit<Generated, 'module'>;
  private readonly barriers: NamedBarriers | undefined;
  private readonly space = space();
  private readonly chooser: Chooser | undefined;
  private readonly entry: () => number;

  constructor(program: Program, chosen = plan(program)) {
    this.program = program;
    this.plan = chosen;
    const { module, ...generated } = generate(program, this.plan);
    this.generated = generated;
    this.chooser = this.plan.costs && new Chooser();
    this.arrays = program.arrays.filter(({ slot, read, written }) => slot >= 0 && (read || written));
    const host: WebAssembly.ModuleImports = { memory: this.space.memory };
    if (module.imports.length > 0) {
      const barriers = (this.barriers = new NamedBarriers(generated.records!.count));
      for (const { name } of BARRIER_IMPORTS) host[name] = barriers[name].bind(barriers);
    }
    this.entry = instantiate(encode(module, this.space, 'imported'), this.space, host).run as () => number;
  }

  /** Sets what holds for each call until other code gets to run. */
  prepare(inputs: number[], grain: number, reduced = 0, lost = 0): void {
    const { ints, floats } = this.space;
    for (let at = 0; at < inputs.length; at++) floats[Field.inputs / 8 + at] = inputs[at];
    ints[Field.grain / 4] = grain;
    floats[Field.total / 8] = reduced;
    floats[Field.total / 8 + 1] = lost;
    const { recordsBytes } = this.generated;
    if (records && records.ints.byteLength >= recordsBytes) return;
    records = this.space.obtain(recordsBytes, records);
    writeAddress(ints, Field.records, records.address);
  }

  /** The reduction so far, or what rounding has taken from it. */
  total(part: 0 | 1): number {
    return this.space.floats[Field.total / 8 + part];
  }

  setBase(slot: number, address: number): void {
    writeAddress(this.space.ints, Field.bases + 8 * slot, address);
  }

  run({ first, last }: Part, launch: Launch): void {
    const { ints, floats } = this.space;
    for (let axis = 0; axis < 3; axis++) {
      floats[Field.origin / 8 + axis] = first[axis];
      ints[Field.counts / 4 + axis] = last[axis] - first[axis] + 1;
    }
    this.chooser?.beforePart();
    const fault = this.entry();
    this.chooser?.afterPart();
    if (fault !== 0)
      throw this.explain(this.generated.faults[fault - 1], first, new Faults(this.program, launch));
  }

  private explain(site: FaultSite, origin: Triple, faults: Faults): Error {
    const { ints } = this.space;
    const { kind, width, masked } = site;
    const value = site.value!;
    const position = origin.map((start, axis) => start + ints[Field.faultAt / 4 + axis]) as Triple;
    const active = times(width, (lane) => lane).filter(
      (lane) => !masked || (ints[Field.activeLanes / 4] >> lane) & 1,
    );
    const culprit = (lane: number): Culprit =>
      this.program.local
        ? { position, localId: ints[Field.faultAt / 4 + 3] + lane }
        : { position: [position[0] + lane, position[1], position[2]], localId: 0 };
    switch (kind) {
      case 'badIndex':
      case 'badLane': {
        const operands = this.evidence(site);
        const isValid = (index: number): boolean =>
          kind === 'badLane'
            ? active.includes(index)
            : Number.isInteger(index) && index >= 0 && index < faults.lengthOf(value);
        const lane = active.find((each) => !isValid(operands[each])) ?? active[0];
        return faults[kind](value, operands[lane], culprit(lane));
      }
      case 'badBarrier':
        return faults.badBarrier(value, this.barriers!.problem!, culprit(active[0]));
      case 'deadlock': {
        const { count, recordBytes, calls } = this.generated.records!;
        const states = records!.ints.subarray(MARGIN / 4);
        return faults.deadlock(
          position,
          times(count, (strip) => calls[states[(strip * recordBytes) / 4]]),
          width,
        );
      }
      default:
        return faults[kind](value, culprit(active[0]));
    }
  }

  /** Each lane of the operand that is at fault. */
  private evidence({ evidence, width }: FaultSite): ArrayLike<number> {
    const { type, stride } = evidence!;
    const Type =
      type === 'f64'
        ? Float64Array
        : type === 'f32'
          ? Float32Array
          : type === 'u32'
            ? Uint32Array
            : Int32Array;
    const left = new Type(this.space.memory.buffer, this.space.control + Field.evidence, width);
    return isVarying(stride) ? left : new Type(times(width, (lane) => left[0] + lane * stride));
  }
}
