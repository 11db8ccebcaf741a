// Runs launches on the GPU, one at a time.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Launch } from '../device.ts';
import { Faults } from '../faults.ts';
import type { Part } from '../language/footprints.ts';
import { combinerOf, volumeOf, type Combiner, type Program } from '../language/ir.ts';
import { errorIn } from './fault-record.ts';
import type { Form, Forms } from './forms.ts';
import type { Gpu } from './gpu.ts';
import { gridOf, nextPart, type Grid } from './grid.ts';
import { baseAt, FaultRecord, inputAt, Mailbox, NUMBER, originAt, Parameter, Scratch } from './layout.ts';
import { Staging } from './staging.ts';

/** How long the event loop may go without a turn. */
const TURN_MS = 4;
/** After this, a wait sleeps between looks. */
const ALERT_MS = 50;
/** What any launch takes, however good its code. */
const LATENCY_MS = 0.012;

const COMBINE: Record<Combiner, (a: number, b: number) => number> = {
  add: (a, b) => a + b,
  mul: (a, b) => a * b,
  min: Math.min,
  max: Math.max,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

export class Runner {
  private readonly gpu: Gpu;
  private readonly staging: Staging;
  private readonly parameters: DataView;
  /** The list of the kernel's parameters, of which there is one. */
  private readonly list: BigUint64Array;
  private readonly fault: Uint32Array;
  private readonly result: Float64Array;
  /** The time spent waiting since the event loop last turned, which a run of short launches adds up too. */
  private busyMs = 0;

  constructor(gpu: Gpu) {
    const { parameters, mailbox, scratch } = gpu;
    this.gpu = gpu;
    this.staging = new Staging(gpu);
    this.parameters = new DataView(parameters.buffer);
    this.list = BigUint64Array.of(parameters.address);
    this.fault = new Uint32Array(mailbox.buffer, Mailbox.fault, 1);
    this.result = new Float64Array(mailbox.buffer, Mailbox.result, 1);
    this.parameters.setBigUint64(Parameter.scratch, BigInt(scratch), true);
    this.parameters.setBigUint64(Parameter.mailbox, mailbox.address, true);
  }

  async run(forms: Forms, launch: Launch): Promise<number> {
    const { gpu, staging } = this;
    const { program } = forms.general.compiled;
    let total = 0;
    try {
      staging.copyIn(forms.general.compiled, launch);
      for (let done = 0; done < volumeOf(launch.extent);) {
        const form = forms.formFor(launch.inputs);
        const part = nextPart(program, launch.extent, done);
        const grid = gridOf(gpu, program, form.generated.packs, part);
        this.start(form, program, launch, part, grid);
        const started = performance.now();
        if (!this.spinUntil(started + TURN_MS)) await this.finish(started);
        const spent = performance.now() - started;
        this.busyMs += spent;
        forms.account(form, Math.max(0, spent - LATENCY_MS));
        if (this.fault[0] !== 0) throw this.takeFault(form, launch, part, grid);
        if (program.reduction)
          total = done ? COMBINE[combinerOf(program.reduction)](total, this.result[0]) : this.result[0];
        done += volumeOf(grid.counts);
      }
      staging.copyOut();
    } finally {
      staging.end();
    }
    if (this.busyMs > TURN_MS) this.busyMs = await nextTurn(0);
    return total;
  }

  /** The launch's arrays are in the slots of `general`, of whose tables another form may need fewer. */
  private start(
    form: Form,
    general: Program,
    { inputs }: Launch,
    { first }: Part,
    { counts, blocks, threads }: Grid,
  ): void {
    const { gpu, parameters } = this;
    for (let axis = 0; axis < 3; axis++) {
      parameters.setUint32(Parameter.counts + 4 * axis, counts[axis], true);
      this.setNumber(originAt(axis), first[axis]);
    }
    for (let at = 0; at < inputs.length; at++) this.setNumber(inputAt(at), inputs[at]);
    for (const { space, slot, table } of form.compiled.program.arrays) {
      if (space !== 'global') continue;
      const given = table ? general.arrays.find((array) => array.table === table)!.slot : slot;
      parameters.setBigUint64(baseAt(inputs.length, slot), BigInt(this.staging.bases[given]), true);
    }
    const { sharedBytes } = form.generated;
    gpu.driver.call(
      'cuLaunchKernel',
      form.entryOn(gpu),
      ...blocks,
      ...threads,
      sharedBytes,
      null,
      this.list,
      null,
    );
  }

  private setNumber(offset: number, number: number): void {
    const { parameters } = this;
    parameters.setFloat64(offset + NUMBER.f64, number, true);
    parameters.setUint32(offset + NUMBER.u32, number, true);
    parameters.setFloat32(offset + NUMBER.f32, number, true);
  }

  /** Gives whether the GPU has finished. */
  private spinUntil(deadline: number): boolean {
    while (!this.gpu.isIdle()) if (performance.now() > deadline) return false;
    return true;
  }

  private async finish(started: number): Promise<void> {
    this.staging.guard();
    while (!this.gpu.isIdle()) await (performance.now() - started < ALERT_MS ? nextTurn() : sleep(1));
  }

  private takeFault(
    { compiled: { program }, generated }: Form,
    launch: Launch,
    { first }: Part,
    { counts }: Grid,
  ): Error {
    const { gpu } = this;
    const record = new Uint32Array(FaultRecord.bytes / 4);
    gpu.copyOut(record, gpu.scratch);
    gpu.zero(gpu.scratch, Scratch.partials);
    this.fault[0] = 0;
    const groupSize = program.local ? volumeOf(program.local) : 1;
    return errorIn(record, generated.sites, new Faults(program, launch), { first, counts, groupSize });
  }
}
