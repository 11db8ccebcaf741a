// Runs launches on the GPU, one at a time.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Launch } from '../device.ts';
import { combinerOf, type Combiner } from '../language/ir.ts';
import { errorIn } from './fault-record.ts';
import type { Form } from './form.ts';
import type { Forms } from './forms.ts';
import type { Gpu } from './gpu.ts';
import type { Grid } from './grid.ts';
import { FaultRecord, Mailbox, Scratch } from './layout.ts';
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

/** A launch under way. */
interface Job {
  readonly forms: Forms;
  readonly launch: Launch;
  /** The part that the GPU is running, and its code. */
  form: Form;
  grid: Grid;
  started: number;
  /** How many work-items, or groups, are complete. */
  done: number;
  total: number;
}

export class Runner {
  private readonly gpu: Gpu;
  private readonly staging: Staging;
  private readonly fault: Uint32Array;
  private readonly result: Float64Array;
  /** Settles when the GPU is free for another queue's launch. */
  private occupied: Promise<unknown> | undefined;
  /** The time spent waiting since the event loop last turned, which a run of short launches adds up too. */
  private busyMs = 0;

  constructor(gpu: Gpu) {
    this.gpu = gpu;
    this.staging = new Staging(gpu);
    this.fault = new Uint32Array(gpu.mailbox.buffer, Mailbox.fault, 1);
    this.result = new Float64Array(gpu.mailbox.buffer, Mailbox.result, 1);
  }

  run(forms: Forms, launch: Launch): number | Promise<number> {
    if (this.occupied) return this.occupied.then(() => this.run(forms, launch));
    const { gpu, staging } = this;
    const form = forms.formFor(launch.inputs);
    const job = { forms, launch, form, grid: form.gridFor(launch.extent, 0), started: 0, done: 0, total: 0 };
    try {
      staging.copyIn(forms.general.compiled, launch);
      this.start(job);
      const deadline = job.started + TURN_MS;
      for (;;) {
        if (gpu.isIdle() && this.advance(job)) break;
        if (performance.now() < deadline) continue;
        staging.guard();
        const finishing = this.finish(job);
        this.occupied = finishing.catch(() => {});
        return finishing;
      }
    } finally {
      if (!this.occupied) staging.end();
    }
    if (this.busyMs < TURN_MS) return job.total;
    this.busyMs = 0;
    return nextTurn(job.total);
  }

  private async finish(job: Job): Promise<number> {
    try {
      await nextTurn();
      while (!(this.gpu.isIdle() && this.advance(job)))
        await (performance.now() - job.started < ALERT_MS ? nextTurn() : sleep(1));
      return job.total;
    } finally {
      [this.occupied, this.busyMs] = [undefined, 0];
      this.staging.end();
    }
  }

  private start(job: Job): void {
    job.form.launch(job.grid, job.launch.inputs, this.staging.bases);
    job.started = performance.now();
  }

  /** Takes in the part that has run, and starts the next. Gives whether the launch is complete. */
  private advance(job: Job): boolean {
    const { forms, launch, form, grid } = job;
    const { reduction } = form.compiled.program;
    const spent = performance.now() - job.started;
    this.busyMs += spent;
    forms.account(form, Math.max(0, spent - LATENCY_MS));
    if (this.fault[0] !== 0) throw this.takeFault(job);
    const term = this.result[0];
    job.total = reduction && job.done > 0 ? COMBINE[combinerOf(reduction)](job.total, term) : term;
    job.done += grid.size;
    if (grid.isLast) {
      this.staging.copyOut();
      return true;
    }
    job.form = forms.formFor(launch.inputs);
    job.grid = job.form.gridFor(launch.extent, job.done);
    this.start(job);
    return false;
  }

  private takeFault({ form, launch, grid }: Job): Error {
    const { gpu } = this;
    const record = new Uint32Array(FaultRecord.bytes / 4);
    gpu.copyOut(record, gpu.scratch);
    gpu.zero(gpu.scratch, Scratch.partials);
    this.fault[0] = 0;
    return errorIn(record, form, launch, grid);
  }
}
