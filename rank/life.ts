// Tells the job when this rank has come to rest, so that it can end, or report a deadlock.
//
// Node's 'beforeExit' says exactly that a program has nothing more to do, but a pending ZeroMQ receive holds
// it off. So a quiet rank stops listening for a moment now and then, to see whether the event comes.
import type { Engine } from '../comm/engine/engine.ts';
import type { Task } from '../comm/engine/progress.ts';
import type { Request } from '../comm/engine/request.ts';
import type { Sockets } from './connect-peers.ts';
import type { IdleReport, Job, OpenCall } from './control/job.ts';

/** Milliseconds between looks: short just after communication, when a program most often ends. */
const FIRST_LOOK = 1;
const LONGEST_BUSY_LOOK = 12;
const LONGEST_LOOK = 60;
/** A call may wait this long before the rank looks into it. */
const STALL = 250;
const MOST_CALLS_REPORTED = 8;

export class Life {
  private readonly job: Job;
  private readonly engine: Engine;
  private readonly sockets: Sockets | undefined;
  private readonly stalled = new WeakSet<Request>();
  private timer: NodeJS.Timeout | undefined;
  /** Set for as long as every look finds that the rank has communicated. */
  private busySince: number | undefined = undefined;
  private quietSince = 0;
  private hasWoken = false;
  private hasReported = false;
  private isReleased = false;

  constructor(job: Job, engine: Engine, sockets: Sockets | undefined) {
    this.job = job;
    this.engine = engine;
    this.sockets = sockets;
    job.openCalls = () => describeCalls(engine.progress.tasks);
    engine.progress.onWake = () => this.onWake();
    process.on('beforeExit', () => this.onRest());
    process.on('exit', (status) => this.onExit(status));
    sockets?.inbox.listen();
    engine.progress.wake();
  }

  private onWake(): void {
    if (this.isReleased) this.job.fail(1, 'communicated after the job had ended');
    this.hasWoken = true;
    if (this.hasReported) this.job.busy();
    this.hasReported = false;
    this.sockets?.inbox.listen();
    if (this.busySince !== undefined) return;
    this.busySince = performance.now();
    this.lookAfter(FIRST_LOOK);
  }

  private lookAfter(delay: number): void {
    clearTimeout(this.timer);
    this.timer = this.sockets && setTimeout(() => this.look(), delay).unref();
  }

  private look(): void {
    const { progress } = this.engine;
    const { inbox } = this.sockets!;
    const now = performance.now();
    if (this.hasWoken || progress.isAwake) {
      this.hasWoken = false;
      this.quietSince = now;
      // A timer that is always about to fire makes each sleep in the event loop dearer.
      return this.lookAfter(Math.min(LONGEST_BUSY_LOOK, FIRST_LOOK + ((now - this.busySince!) >> 4)));
    }
    this.busySince = undefined;
    const quiet = now - this.quietSince;
    if (progress.tasks.length > 0 && quiet < STALL) return this.lookAfter(STALL + FIRST_LOOK);
    for (const { call, request } of progress.tasks) {
      if (!this.stalled.has(request)) call.onStall?.(request);
      this.stalled.add(request);
    }
    inbox.pause(() => setTimeout(() => inbox.listen(), 1).unref());
    this.lookAfter(progress.tasks.length > 0 ? STALL : Math.min(LONGEST_LOOK, 2 * FIRST_LOOK + (quiet >> 3)));
  }

  private onRest(): void {
    if (this.isReleased) return;
    const { tasks } = this.engine.progress;
    this.sockets?.inbox.listen();
    // The timer behind a signal may not keep the event loop alive by itself.
    if (tasks.some(({ call }) => call.isCancellable)) return void setTimeout(() => {}, STALL);
    clearTimeout(this.timer);
    this.busySince = undefined;
    this.hasReported = true;
    void this.job.idle(this.report(tasks)).then((answer) => {
      if (answer === 'resume') return;
      this.isReleased = true;
      clearTimeout(this.timer);
      this.sockets?.close();
    });
  }

  private onExit(status: number): void {
    if (this.isReleased || status !== 0) return;
    // Giving up on a receive loses nothing that a sender was promised.
    const owed = this.engine.progress.tasks.filter(({ call }) => !/^(recv|probe)/.test(call.name));
    this.job.exit(this.report(owed));
    // By now, all that was sent to this rank through shared memory is there.
    while (this.engine.progress.poll());
    const [mistake] = this.engine.findMistakes();
    if (mistake !== undefined) this.job.fail(1, mistake);
  }

  private report(tasks: readonly Task[]): IdleReport {
    const { peers } = this.engine;
    return {
      calls: describeCalls(tasks),
      sent: peers.map(({ sent }) => sent),
      received: peers.map(({ received }) => received),
      // A rank that still waits is reported by its call, and may only be early for a message.
      mistakes: tasks.length > 0 ? [] : this.engine.findMistakes(),
    };
  }
}

function describeCalls(tasks: readonly Task[]): OpenCall[] {
  return tasks
    .slice(0, MOST_CALLS_REPORTED)
    .map(({ call, request: { peer } }) => ({ call: call.describe(), peers: peer ? [peer.rank] : [] }));
}
