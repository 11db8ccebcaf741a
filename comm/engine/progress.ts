// Runs calls to their end. A waiting rank spins on its lanes for a bounded time, letting the event loop turn
// now and then, and after that sleeps in the event loop until a peer rings.
import { performance } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { yieldProcessor } from '../../system/scheduler.ts';
import { Core } from './core.ts';
import { Fifo } from './fifo.ts';
import { Outcomes } from './outcomes.ts';
import type { Peer } from './peer.ts';
import type { Request, Steps, Waiter } from './request.ts';

/** A public call, as reports and traces name it. */
export interface Call {
  /** The method's name. */
  readonly name: string;
  /** The name with its telling arguments. */
  describe(): string;
  /** Whether it has sent all that it must before it first waits, so that spinning delays nobody. */
  readonly spinsAtOnce: boolean;
  /** Whether a signal may yet end it. */
  readonly isCancellable: boolean;
  /** Whether it began on the express path, and so needs nothing but the frames that it waits for. */
  readonly isExpress?: boolean;
  /** Told of the error that is about to reject the call. */
  onError?(error: unknown): void;
  /** Told when the call has waited long for that request. */
  onStall?(request: Request): void;
}

/** The flags by which same-host peers know to ring. */
export interface Doorbell {
  setAsleep(asleep: boolean): void;
}

/** All in milliseconds. */
const TURN_EVERY = 3;
const BURST = 0.1;
/** With a core for each rank, yielding sooner would hand whole time slices to any other busy process. */
const YIELD_AFTER = 0.04;
const SPIN_FOR = 5;
const WATCH_FOR = 0.5;
const LINGER_FOR = 0.3;
/** Rounds of quick polls before a call returns unfinished: enough for a peer to copy a short array. */
const PATIENCE = 8;
/** The most that one poll takes from a peer, so that a sender far ahead is not copied out of its ring. */
const FRAMES_PER_POLL = 32;

export class Task implements Waiter {
  readonly call: Call;
  readonly steps: Steps<unknown>;
  request: Request;
  /** Its place in the list of open tasks. */
  index = 0;
  resolve!: (value: unknown) => void;
  reject!: (error: unknown) => void;
  private readonly progress: Progress;

  constructor(progress: Progress, call: Call, steps: Steps<unknown>, request: Request) {
    this.progress = progress;
    this.call = call;
    this.steps = steps;
    this.request = request;
  }

  wake(): void {
    this.progress.makeReady(this);
  }
}

export class Progress {
  readonly tasks: Task[] = [];
  /** The peers whose lanes need polling. */
  polled: Peer[] = [];
  /** Absent when no other rank shares memory with this one, so that spinning would find nothing. */
  doorbell: Doorbell | undefined = undefined;
  readonly core = new Core();
  /** Told when the rank starts to communicate after a sleep. */
  onWake: () => void = () => {};
  isAwake = false;

  private readonly ready = new Fifo<Task>();
  private readonly outcomes = new Outcomes();
  private hasSettled = false;
  private isSpinQueued = false;
  /** Whether anything has happened since the event loop last turned. */
  private wasActive = false;
  private lastActive = 0;
  private lastTurn = 0;
  private lastClockCheck = 0;
  private callsPerClockCheck = 1;
  private callsToClockCheck = 1;

  /** Starts a call now, and gives its outcome. */
  run<T>(call: Call, steps: Steps<T>): Promise<T> {
    this.wake();
    let step: IteratorResult<Request, T>;
    try {
      const patience = call.spinsAtOnce && this.tasks.length === 0 ? PATIENCE * this.core.polls : 0;
      do step = steps.next();
      while (step.done !== true && reaches(step.value, patience));
    } catch (error) {
      call.onError?.(error);
      return Promise.reject(error as Error);
    }
    if (step.done !== true) return this.open(new Task(this, call, steps, step.value)) as Promise<T>;
    return this.settle(step.value);
  }

  /** The outcome of a call that has ended before it returns. `into` is the call's, if it has one. */
  settle<T>(value: T, into?: object): Promise<T> {
    if (this.tasks.length > 0) this.runReady();
    return this.isTurnDue() ? nextTurn(value) : this.outcomes.of(value, into);
  }

  /** A promise to await if timers and I/O are due a turn, for a loop that might never wait otherwise. */
  turnIfDue(): Promise<void> | undefined {
    return this.isTurnDue() ? nextTurn() : undefined;
  }

  /** Notes activity, and keeps the rank polling until that has died down. */
  wake(): void {
    this.wasActive = true;
    if (this.isAwake) return;
    this.isAwake = true;
    this.lastTurn = performance.now();
    this.doorbell?.setAsleep(false);
    setImmediate(this.turn);
    this.onWake();
  }

  makeReady(task: Task): void {
    this.ready.push(task);
    this.wake();
  }

  /** Delivers what has come by the polled lanes. True if there was anything. */
  poll(): boolean {
    let found = false;
    for (let index = 0; index < this.polled.length; index++) {
      const { lane } = this.polled[index];
      for (let frames = 0; frames < FRAMES_PER_POLL && lane.poll(); frames++) {
        found = true;
        // The task may post the receive for the next frame, which saves a copy.
        if (this.ready.first !== undefined) break;
      }
    }
    if (found) this.wake();
    return found;
  }

  /** Goes on with every call whose request is done. */
  runReady(): void {
    for (let task; (task = this.ready.shift());) this.resume(task);
  }

  private open(task: Task): Promise<unknown> {
    task.index = this.tasks.push(task) - 1;
    task.request.waiter = task;
    this.queueSpin();
    return new Promise((resolve, reject) => {
      task.resolve = resolve;
      task.reject = reject;
    });
  }

  private resume(task: Task): void {
    try {
      let step;
      do step = task.steps.next();
      while (step.done !== true && reaches(step.value, 0));
      if (step.done !== true) {
        task.request = step.value;
        task.request.waiter = task;
        return;
      }
      task.resolve(step.value);
    } catch (error) {
      task.call.onError?.(error);
      task.reject(error);
    }
    const last = this.tasks.pop()!;
    if (last !== task) this.tasks[(last.index = task.index)] = last;
    this.hasSettled = true;
  }

  /** A tick queued from a microtask runs once the program has nothing else to do without the event loop. */
  private readonly queueSpin = (): void => {
    if (this.isSpinQueued || this.tasks.length === 0) return;
    this.isSpinQueued = true;
    process.nextTick(this.spinFromTick);
  };

  private readonly spinFromTick = (): void => {
    this.isSpinQueued = false;
    if (!this.isTurnDue()) this.spin();
  };

  /** Polls until a call settles, for one burst at most. */
  private spin(): void {
    this.hasSettled = false;
    this.runReady();
    let start = 0;
    let waited = 0;
    while (!this.hasSettled && this.tasks.length > 0) {
      const { call, request } = this.tasks[this.tasks.length - 1];
      // Frames that are taken early from the other rings would keep the next call off the express path.
      const isNarrow = call.isExpress === true && this.tasks.length === 1;
      if (reaches(request, this.core.polls) || (!isNarrow && this.poll())) {
        this.runReady();
        if (this.hasSettled) break;
      } else if (!this.expectsSameHost()) {
        return;
      } else if (this.core.review(request.peer?.memory?.ring) || waited > YIELD_AFTER) {
        yieldProcessor();
        // The clock can wait when the hand-over has brought the message.
        if (reaches(request, 0)) {
          this.runReady();
          continue;
        }
      }
      const now = performance.now();
      waited = now - (start ||= now);
      if (waited > BURST) return;
    }
    if (this.tasks.length > 0) queueMicrotask(this.queueSpin);
  }

  /** Whether polling may well bring what the newest calls wait for. */
  private expectsSameHost(): boolean {
    if (this.doorbell === undefined) return false;
    for (let index = this.tasks.length - 1; index >= 0 && index >= this.tasks.length - 8; index--) {
      if (this.tasks[index].request.peer?.isPolled !== false) return true;
    }
    return false;
  }

  /** Runs at every turn of the event loop while the rank is awake. */
  private readonly turn = (): void => {
    this.outcomes.forget();
    this.core.spreadOut();
    this.poll();
    this.runReady();
    const now = (this.lastTurn = performance.now());
    const { wasActive } = this;
    this.wasActive = false;
    if (wasActive) this.lastActive = now;
    const isWaiting = this.expectsSameHost();
    if (now - this.lastActive >= this.patience(isWaiting, now) && !(wasActive && this.doorbell))
      return this.sleep();
    setImmediate(this.turn);
    if (isWaiting) queueMicrotask(this.queueSpin);
    else if (this.watchesSockets(now)) this.core.lend(now);
    else if (!wasActive) yieldProcessor();
  };

  /** How long the rank stays awake after the last activity. */
  private patience(expectsSameHost: boolean, now: number): number {
    if (expectsSameHost) return SPIN_FOR;
    if (this.tasks.length > 0) return this.watchesSockets(now) ? WATCH_FOR : 0;
    return this.doorbell ? LINGER_FOR : 0;
  }

  /** Turning the event loop until ZeroMQ has a small message takes half as long as being woken for it. */
  private watchesSockets(now: number): boolean {
    if (this.tasks.length === 0 || !this.core.isSpare(now)) return false;
    // A large one needs the core for ZeroMQ's thread.
    const { peer } = this.tasks[this.tasks.length - 1].request;
    return peer === undefined || peer.incoming.size + peer.outgoing.size === 0;
  }

  private sleep(): void {
    this.isAwake = false;
    this.doorbell?.setAsleep(true);
    // A frame sent just before the flag was set rang no bell.
    if (this.poll()) this.runReady();
  }

  /** Whether timers and I/O have waited long enough. Quick calls share one look at the clock. */
  private isTurnDue(): boolean {
    if (--this.callsToClockCheck > 0) return false;
    const now = performance.now();
    const isQuick = now - this.lastClockCheck < BURST;
    this.callsToClockCheck = this.callsPerClockCheck = isQuick
      ? Math.min(16, this.callsPerClockCheck * 2)
      : 1;
    this.lastClockCheck = now;
    return now - this.lastTurn > TURN_EVERY;
  }
}

/** Whether the request reaches its goal on the frames that its peer has sent, or sends within some polls. */
function reaches(request: Request, polls: number): boolean {
  if (request.state >= request.goal) return true;
  const { peer } = request;
  if (peer === undefined || !peer.isPolled) return false;
  for (let frames = 0; frames < FRAMES_PER_POLL;) {
    if (peer.lane.poll()) {
      if (request.state >= request.goal) return true;
      frames++;
    } else if (polls-- <= 0) break;
  }
  return false;
}
