// Puts a rank under simulation, tracing or both, by wrapping its calls and lanes. No other rank loads this.
import { inspect } from 'node:util';
import { promiseHooks } from 'node:v8';
import { Communicator } from '../comm/communicator.ts';
import type { Engine } from '../comm/engine/engine.ts';
import { Fifo } from '../comm/engine/fifo.ts';
import type { Call } from '../comm/engine/progress.ts';
import { watchOpening } from '../comm/reduction/workbench.ts';
import { Kernel } from '../kernels/kernel.ts';
import { Queue } from '../kernels/queue/queue.ts';
import type { Job } from './control/job.ts';
import { VirtualClock } from './simulation/clock.ts';
import { SIMULATION_VARIABLE, type Settings } from './simulation/protocol.ts';
import { SimulatedRank } from './simulation/simulated-rank.ts';
import { TRACE_VARIABLE } from './trace/batch.ts';
import { Tracer } from './trace/tracer.ts';

export interface Joined {
  job: Job;
  engine: Engine;
  world: Communicator;
}

type Method = (...args: unknown[]) => unknown;

let simulated: SimulatedRank | undefined;
let tracer: Tracer | undefined;
/** The open calls that the program does not wait for yet, and what to do when it does. */
const unawaited = new Map<Promise<unknown>, () => void>();

export async function study(join: () => Promise<Joined>): Promise<Communicator> {
  const { [SIMULATION_VARIABLE]: settings, [TRACE_VARIABLE]: isTraced } = process.env;
  // A job that this rank starts must not take them for its own.
  delete process.env[SIMULATION_VARIABLE];
  delete process.env[TRACE_VARIABLE];
  const clock = settings ? new VirtualClock() : undefined;
  const { job, engine, world } = await join();

  watchFrames(engine);
  watchCalls(engine);
  if (clock) {
    simulated = new SimulatedRank(job, engine, clock, JSON.parse(settings!) as Settings);
    chargeOperators(clock);
    watchPolling(simulated);
    watchOpening(simulated.onLoading.bind(simulated));
    await simulated.start();
  }
  if (isTraced) {
    tracer = new Tracer(job, engine, clock !== undefined);
    traceTasks(tracer);
    traceKernels(tracer);
    const finish = (isExiting: boolean): void =>
      asLibrary(() => tracer!.finish(clock?.programTime ?? engine.time(), isExiting));
    process.prependListener('beforeExit', () => finish(false));
    process.prependListener('exit', () => finish(true));
    if (simulated) simulated.onDeath = () => finish(false);
  }
  return world;
}

function asLibrary<T>(work: () => T): T {
  return simulated ? simulated.clock.asLibrary(work) : work();
}

/** The simulation wraps `deliver` again, so a trace shows a frame when it arrives in virtual time. */
function watchFrames(engine: Engine): void {
  const deliver = engine.deliver.bind(engine);
  engine.deliver = (frame) => {
    tracer?.received(frame);
    deliver(frame);
  };
  engine.onDirectCopy = (dest, bytes) => tracer?.copied(dest, bytes);
  for (const { rank, lane } of engine.peers) {
    const send = lane.send.bind(lane);
    lane.send = (envelope, payload, held) =>
      asLibrary(() => {
        tracer?.sent(rank, envelope, payload);
        simulated?.stamp(rank, payload.byteLength);
        send(envelope, payload, held);
      });
  }
}

function watchCalls({ progress }: Engine): void {
  const run = progress.run.bind(progress);
  progress.run = (call, steps) => asLibrary(() => watchCall(call, () => run(call, steps)));
  // Both `await` and `then` make a promise whose parent is the one waited for.
  promiseHooks.onInit((_, parent) => {
    const onAwaited = unawaited.get(parent);
    if (onAwaited && unawaited.delete(parent)) asLibrary(onAwaited);
  });
}

function watchCall<T>(call: Call, start: () => Promise<T>): Promise<T> {
  const traced = tracer?.call(call.name);
  const outcome = start();
  traced?.returned(call.describe().replace(call.name, '').trim());
  simulated?.onCall();
  const watched: Promise<T> = outcome.finally(() => {
    simulated?.onSettled(!unawaited.delete(watched));
    traced?.settled();
  });
  unawaited.set(watched, () => {
    simulated?.onAwaited();
    traced?.awaited();
  });
  return watched;
}

/** A reduction's function computes, although the library calls it. */
function chargeOperators(clock: VirtualClock): void {
  for (const name of ['reduce', 'allreduce', 'scan', 'exscan', 'reduceScatter']) {
    wrap(Communicator.prototype, name, (call, data, op, options) => {
      const own: Method = (...args) => clock.asProgram(() => (op as Method)(...args));
      return call(data, typeof op === 'function' ? own : op, options);
    });
  }
}

function watchPolling(rank: SimulatedRank): void {
  wrap(Communicator.prototype, 'tryProbe', (call, ...args) => {
    rank.hasPolled = true;
    return call(...args);
  });
}

function traceTasks(tracer: Tracer): void {
  wrap(Communicator.prototype, 'map', (call, items, fn, options) => {
    async function task(item: unknown, index: number): Promise<unknown> {
      const end = asLibrary(() => tracer.work('task', `(item ${index})`));
      try {
        return await (fn as Method)(item, index);
      } finally {
        asLibrary(end);
      }
    }
    return call(items, typeof fn === 'function' ? task : fn, options);
  });
}

/** Launches run in order, so one's span begins when the one before has ended. */
function traceKernels(tracer: Tracer): void {
  const queued = new Fifo<[name: string, detail: string]>();
  let endRunning: (() => void) | undefined;
  function next(): void {
    endRunning?.();
    const launch = queued.shift();
    endRunning = launch && tracer.work(...launch);
  }
  for (const method of ['parallelFor', 'reduce']) {
    wrap(Queue.prototype, method, (call, ...args) => {
      const kernel = args.find((arg) => arg instanceof Kernel);
      if (!kernel) return call(...args);
      asLibrary(() => {
        queued.push([nameOf(kernel), `(${method} over ${inspect(args[0], { breakLength: Infinity })})`]);
        if (!endRunning) next();
      });
      return (call(...args) as Promise<unknown>).finally(() => asLibrary(next));
    });
  }
}

/** A function with no name is known by its parameters. */
function nameOf({ fn }: Kernel): string {
  return `kernel ${fn.name || /^[^)=]*\)?/.exec(fn.toString())![0].replace(/\s+/g, ' ')}`;
}

function wrap(prototype: object, name: string, around: (call: Method, ...args: unknown[]) => unknown): void {
  const methods = prototype as Record<string, Method>;
  const method = methods[name];
  methods[name] = function (this: unknown, ...args) {
    return around(method.bind(this), ...args);
  };
}
