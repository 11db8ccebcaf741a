// A rank's virtual clock. It advances by the processor time of the program's own callbacks, and not the
// library's: each callback belongs to whichever of the two scheduled it.
import { createHook, executionAsyncResource } from 'node:async_hooks';
import { cFunction, whyNoLibc } from '../../system/libc.ts';
import type { Settings } from './protocol.ts';

/** What these hooks and a cold cache add to each stretch of the program. So much is not counted. */
const OVERHEAD = 40e-6;
const CLOCK_THREAD_CPUTIME_ID = 3;

/** A wait for I/O this short may be all for a free core, so it is not counted either. */
const IO_OVERHEAD = 1;

/** The type of a resource that the program made, or `false` on the library's. */
const PROGRAM_TYPE = Symbol('program type');
/** The virtual time at which a timer of the program was set, or last fired. */
const SET_AT = Symbol('set at');
/** Other callbacks come from timers and I/O, which take time without using the processor. */
const PROMPT_TYPES = new Set(['PROMISE', 'TickObject', 'Microtask', 'Immediate']);

type Resource = { [PROGRAM_TYPE]?: string | false; [SET_AT]?: number; _idleTimeout?: number };

export interface Listener {
  /** Whether the program waits for a message, so that the real time that passes means nothing. */
  isWaiting(): boolean;
  /** The program has stopped running, for now. */
  onPause(): void;
}

export class VirtualClock {
  /** When the program last ran, and for how long in all it has computed. */
  programTime = 0;
  computing = 0;
  private time = 0;
  private slowdowns: Settings['slowdowns'] = [];
  private listener: Listener | undefined = undefined;
  private readonly processorSeconds = whyNoLibc() ? processSeconds : threadSeconds();
  private isProgram = false;
  private readonly outer: boolean[] = [];
  /** The processor time and the real time up to which the program has been charged. */
  private countedUpTo = 0;
  private countedAt = 0;
  private allowance = OVERHEAD;
  /** The real time at which the program paused. */
  private pausedAt = 0;

  constructor() {
    createHook({
      init: (_id, type, _trigger, resource: Resource) => {
        resource[PROGRAM_TYPE] = this.isProgram && type;
        if (this.isProgram && type === 'Timeout') resource[SET_AT] = this.now();
      },
      before: () => {
        const resource: Resource = executionAsyncResource();
        // What has no mark dates from before `init`.
        const type = resource[PROGRAM_TYPE] ?? 'PROMISE';
        if (type && !PROMPT_TYPES.has(type)) this.wakeBy(resource);
        this.enter(type !== false);
      },
      after: () => this.leave(),
    }).enable();
  }

  /** Sets the clock to 0, whatever joining the job took. */
  start(slowdowns: Settings['slowdowns'], listener: Listener): void {
    this.slowdowns = slowdowns.toSorted((a, b) => a.time - b.time);
    this.listener = listener;
    this.time = this.programTime = this.computing = 0;
    this.pausedAt = performance.now();
  }

  now(): number {
    if (this.isProgram) {
      this.count();
      this.resume();
    }
    return this.time;
  }

  advanceTo(time: number): void {
    this.time = Math.max(this.time, time);
  }

  /** The time that it would be if a timer, or else I/O, woke the program now. */
  timeAfterRest(isTimer: boolean): number {
    return this.programTime + (performance.now() - this.pausedAt) / 1000 - (isTimer ? 0 : IO_OVERHEAD);
  }

  asProgram<T>(work: () => T): T {
    return this.run(true, work);
  }

  asLibrary<T>(work: () => T): T {
    return this.run(false, work);
  }

  /** A stretch of the program starts when it makes a call, and when one settles. */
  renewAllowance(): void {
    this.allowance = OVERHEAD;
  }

  /** A timer counts as its nominal time, however late a crowded machine fires it. */
  private wakeBy(resource: Resource): void {
    const setAt = resource[SET_AT];
    if (!this.listener?.isWaiting()) {
      this.advanceTo(setAt === undefined ? this.timeAfterRest(false) : setAt + resource._idleTimeout! / 1000);
    }
    if (setAt !== undefined) resource[SET_AT] = this.time;
  }

  private run<T>(isProgram: boolean, work: () => T): T {
    this.enter(isProgram);
    try {
      return work();
    } finally {
      this.leave();
    }
  }

  private enter(isProgram: boolean): void {
    this.outer.push(this.isProgram);
    this.switchTo(isProgram);
  }

  private leave(): void {
    this.switchTo(this.outer.pop() ?? false);
  }

  private switchTo(isProgram: boolean): void {
    if (isProgram === this.isProgram) return;
    this.isProgram = isProgram;
    if (isProgram) return this.resume();
    this.count();
    this.programTime = this.time;
    this.pausedAt = performance.now();
    this.listener?.onPause();
  }

  private resume(): void {
    this.countedUpTo = this.processorSeconds();
    this.countedAt = performance.now();
  }

  /** Reading the processor time is a system call, which the real time leaves out. */
  private count(): void {
    const real = (performance.now() - this.countedAt) / 1000;
    const seconds = real < this.allowance ? real : Math.min(real, this.processorSeconds() - this.countedUpTo);
    const uncounted = Math.min(this.allowance, seconds);
    const end = this.endOf(seconds - uncounted);
    this.allowance -= uncounted;
    this.computing += end - this.time;
    this.time = end;
  }

  /** When that much work ends, if it starts now and meets each slowdown on its way. */
  private endOf(work: number): number {
    let [time, factor] = [this.time, 1];
    for (const slowdown of this.slowdowns) {
      if (slowdown.time > time + work * factor) break;
      work -= Math.max(0, slowdown.time - time) / factor;
      time = Math.max(time, slowdown.time);
      factor = slowdown.factor;
    }
    return time + work * factor;
  }
}

/** Leaves out the threads of ZeroMQ, the compiler and the collector, which a real host runs on other cores. */
function threadSeconds(): () => number {
  const getTime = cFunction<(clock: number, time: Int32Array) => number>('int clock_gettime(int, void *)')();
  const timespec = new Int32Array(new ArrayBuffer(16));
  return () => {
    getTime(CLOCK_THREAD_CPUTIME_ID, timespec);
    return timespec[0] + timespec[2] * 1e-9;
  };
}

function processSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}
