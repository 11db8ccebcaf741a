// One rank of a simulated job. Its frames travel over ZeroMQ as ever, but each is stamped with the virtual
// time when it leaves, and held back at the other end until the scheduler says that it has arrived.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import type { Engine } from '../../comm/engine/engine.ts';
import { Fifo } from '../../comm/engine/fifo.ts';
import type { Frame } from '../../comm/engine/frame.ts';
import type { Job } from '../control/job.ts';
import type { VirtualClock } from './clock.ts';
import type { Grant, Settings, Status } from './protocol.ts';

/** How often a running rank tells the time, in milliseconds: when it may depend on its peers, and at least. */
const PULSE = 1;
const LONGEST_SILENCE = 250;

export class SimulatedRank {
  readonly clock: VirtualClock;
  /** Calls that have not settled, and those of them that are awaited, and that wait for code to load. */
  private readonly counts = { open: 0, awaited: 0, loading: 0 };
  /** Set when the program has looked for a message without waiting. */
  hasPolled = false;
  /** Runs before the rank stops for good, to be killed. */
  onDeath = (): void => {};
  private readonly job: Job;
  private readonly engine: Engine;
  private readonly settings: Settings;
  private readonly deliver: (frame: Frame) => void;
  /** By source. */
  private readonly held: Fifo<Frame>[];
  private readonly grants = new Fifo<Grant>();
  private grantsTaken = 0;
  private sends: Status['sends'] = [];
  private deathTime = Infinity;
  private hasRun = false;
  private isAtRest = false;
  private isCheckQueued = false;
  private pulse: NodeJS.Timeout | undefined = undefined;
  private reportedAt = 0;

  constructor(job: Job, engine: Engine, clock: VirtualClock, settings: Settings) {
    this.job = job;
    this.engine = engine;
    this.settings = settings;
    this.held = job.hosts.map(() => new Fifo());
    this.clock = clock;
    engine.time = () => this.clock.now();
    this.deliver = engine.deliver.bind(engine);
    engine.deliver = (frame) => {
      if (frame.source === job.rank) return this.deliver(frame);
      this.held[frame.source].push(frame);
      this.release();
    };
  }

  onCall(): void {
    this.counts.open++;
    this.clock.renewAllowance();
  }

  onAwaited(): void {
    this.counts.awaited++;
  }

  onSettled(wasAwaited: boolean): void {
    this.counts.open--;
    if (wasAwaited) this.counts.awaited--;
    this.clock.renewAllowance();
  }

  onLoading(change: 1 | -1): void {
    this.counts.loading += change;
    this.queueCheck();
  }

  stamp(dest: number, bytes: number): void {
    if (dest !== this.job.rank) this.sends.push([this.clock.now(), dest, bytes]);
    this.queueCheck();
  }

  /** Resolves when it is this rank's turn to begin. */
  async start(): Promise<void> {
    const socket = connect(this.settings.socket);
    socket.write(JSON.stringify([this.job.rank, process.pid]));
    await new Promise<void>((begin) => {
      createInterface(socket).on('line', (line) => {
        if (this.grantsTaken === 0) {
          this.grantsTaken = 1;
          return begin();
        }
        this.grants.push(JSON.parse(line) as Grant);
        this.release();
      });
    });
    socket.unref();
    const slowdowns = this.settings.slowdowns.filter(({ rank }) => rank === this.job.rank);
    this.clock.start(slowdowns, { isWaiting: () => this.isWaiting(), onPause: () => this.onPause() });
    const kills = this.settings.kills.filter(({ rank }) => rank === this.job.rank);
    this.deathTime = Math.min(...kills.map(({ time }) => time));
    process.prependListener('beforeExit', () => {
      this.isAtRest = true;
      this.report(this.state());
    });
    process.prependListener('exit', () => {
      this.clock.asLibrary(() => this.report('dead', true));
    });
  }

  private isWaiting(): boolean {
    return this.counts.awaited > 0;
  }

  private state(): Status['state'] {
    if (this.grants.first !== undefined || this.counts.loading > 0) return 'running';
    if (this.isAtRest && this.counts.open === 0) return 'done';
    return this.isAtRest || this.isWaiting() ? 'blocked' : 'running';
  }

  /** Delivers the frames that have both been granted and really come, in the order of the grants. */
  private release(): void {
    for (let grant; (grant = this.grants.first) && this.held[grant[1]].first;) {
      this.grants.shift();
      this.grantsTaken++;
      this.clock.advanceTo(grant[0]);
      this.engine.progress.wake();
      this.deliver(this.held[grant[1]].shift()!);
      this.engine.progress.runReady();
      this.queueCheck();
    }
  }

  private onPause(): void {
    this.hasRun = true;
    this.isAtRest = false;
    if (this.clock.programTime >= this.deathTime) this.awaitDeath();
    this.queueCheck();
  }

  /** The other ranks have yet to reach this time, and then the scheduler sends the signal. */
  private awaitDeath(): void {
    this.onDeath();
    this.report('dead');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  }

  private queueCheck(): void {
    if (this.isCheckQueued) return;
    this.isCheckQueued = true;
    setImmediate(() => this.check());
  }

  /** A rank is blocked once the event loop has made a whole turn without the program. */
  private check(): void {
    this.isCheckQueued = false;
    const state = this.hasRun ? 'running' : this.state();
    if (this.hasRun) this.queueCheck();
    this.hasRun = false;
    if (state !== 'running') return this.report(state);
    this.pulse ??= setInterval(() => this.onPulse(), PULSE).unref();
  }

  /** A rank that only computes keeps quiet, so that the others leave it the processor and its caches. */
  private onPulse(): void {
    const afterRest = this.clock.timeAfterRest(process.getActiveResourcesInfo().includes('Timeout'));
    const isResting = !this.isWaiting() && afterRest - this.clock.programTime > PULSE / 2000;
    if (isResting) this.report('running', false, afterRest);
    else if (
      this.hasPolled ||
      this.counts.open > 0 ||
      performance.now() - this.reportedAt > LONGEST_SILENCE
    ) {
      this.report('running');
    }
  }

  private report(state: Status['state'], isLast = false, earliest = 0): void {
    const { sends, grantsTaken: grants } = this;
    const { programTime, computing } = this.clock;
    const clock = Math.max(earliest, this.clock.now());
    this.job.observe({ status: { sends, clock, state, grants, programTime, computing } }, isLast);
    this.sends = [];
    this.hasPolled = false;
    this.reportedAt = performance.now();
    if (state === 'running') return;
    clearInterval(this.pulse);
    this.pulse = undefined;
  }
}
