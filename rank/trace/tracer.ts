// Turns a rank's calls, kernels and frames into the recorder's spans and messages.
import type { Engine } from '../../comm/engine/engine.ts';
import { Kind, type Envelope, type Frame } from '../../comm/engine/frame.ts';
import { ELEMENT_BYTES } from '../../comm/values/parcel.ts';
import type { TypedArray } from '../../system/typed-array.ts';
import type { Job } from '../control/job.ts';
import type { Span } from './batch.ts';
import { Recorder } from './recorder.ts';

/** The ranks share this many full records, which keeps a trace small enough for a browser. */
const RECORDS = 200_000;
const LEAST_RECORDS = 1000;
/** A call that is awaited this soon after it started is one span. Otherwise its start and its wait are two. */
const AT_ONCE = 50e-6;

/** A call, in the steps that it goes through. It may settle before it is awaited, or never be awaited. */
export interface TracedCall {
  returned(detail: string): void;
  awaited(): void;
  settled(): void;
}

export class Tracer {
  private readonly recorder: Recorder;
  private readonly time: () => number;
  /** By peer. A whole message's key is its number, and an offer's is its id, negated. */
  private readonly sentWhole: number[];
  private readonly receivedWhole: number[];
  /** The latest call, until it is known whether the program waits for it at once. */
  private starting: Span | undefined = undefined;
  private isExiting = false;

  constructor(job: Job, engine: Engine, isVirtual: boolean) {
    this.time = () => engine.time();
    this.sentWhole = job.hosts.map(() => 0);
    this.receivedWhole = job.hosts.map(() => 0);
    // Any delay between the two readings adds to their difference, so the least is the truest.
    const differences = Array.from(
      { length: 20 },
      () => -performance.now() / 1000 + Number(process.hrtime.bigint()) / 1e9,
    );
    const monotonic = Math.min(...differences);
    const origin = isVirtual ? { monotonic: 0, wall: 0 } : { monotonic, wall: performance.timeOrigin / 1000 };
    const records = Math.max(LEAST_RECORDS, RECORDS / job.size);
    this.recorder = new Recorder(this.time, origin, records, (batch) =>
      job.observe({ batch }, this.isExiting),
    );
  }

  call(name: string): TracedCall {
    this.recordStart();
    const start = this.time();
    const own: Span = (this.starting = { name, kind: 'call', start, end: start, detail: '' });
    let wait: Span | undefined;
    let isWhole = false;
    return {
      returned: (detail) => Object.assign(own, { detail, end: this.time() }),
      awaited: () => {
        isWhole = this.starting === own && this.time() - own.end < AT_ONCE;
        if (isWhole) this.starting = undefined;
        this.recordStart();
        wait = this.recorder.begin(name, 'call', own.detail, isWhole ? start : undefined);
      },
      settled: () => {
        this.recordStart();
        if (wait) this.recorder.end(wait, Number(isWhole));
      },
    };
  }

  /** Starts a span in which the rank computes, and gives the function that ends it. */
  work(name: string, detail = ''): () => void {
    this.recordStart();
    const span = this.recorder.begin(name, 'work', detail);
    return () => {
      this.recordStart();
      this.recorder.end(span);
    };
  }

  sent(dest: number, { kind, tag }: Envelope, payload: TypedArray): void {
    if (kind === Kind.Whole) this.recorder.sent(dest, this.sentWhole[dest]++, payload.byteLength);
    if (kind === Kind.Offer) {
      const [id, type, length] = payload as Float64Array;
      this.recorder.sent(dest, -id, length * ELEMENT_BYTES[type]);
    }
    // An offered message has arrived when its receiver says so.
    if (kind === Kind.Done) this.recorder.received(dest, -tag);
  }

  copied(dest: number, bytes: number): void {
    this.recorder.countTraffic(dest, bytes);
  }

  received({ kind, source }: Frame): void {
    if (kind === Kind.Whole) this.recorder.received(source, this.receivedWhole[source]++);
  }

  /** The program has come to rest at `time`, or its process is about to end. */
  finish(time: number, isExiting: boolean): void {
    this.recordStart();
    this.isExiting = isExiting;
    this.recorder.finish(time);
  }

  private recordStart(): void {
    const span = this.starting;
    this.starting = undefined;
    if (span) this.recorder.end(this.recorder.begin(span.name, 'call', span.detail, span.start), 1, span.end);
  }
}
