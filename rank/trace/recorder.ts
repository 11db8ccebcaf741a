// Records one rank's spans and messages, and sends them off in batches. Past a fixed number of records it
// keeps only long spans and summaries of the rest, whose number grows with the logarithm of the run's length.
import type { Batch, CallTotal, MessageEnd, Span, Traffic, Wait } from './batch.ts';

/** A summary covers this part of the run so far. */
const SUMMARY_SHARE = 1 / 500;
/** A rank may be killed at any moment, so records go out at once until they come faster than this. */
const BATCHES_PER_SECOND = 200;
const BURST = 100;
const LATE_BATCH_MS = 20;

export class Recorder {
  private readonly time: () => number;
  private readonly post: (batch: Batch) => void;
  private readonly began: number;
  private recordsLeft: number;
  private batches = 0;
  private origin: Batch['origin'];
  private finished: number | undefined = undefined;
  private readonly open = new Set<Span>();
  /** The open spans in the order of their start, with ended ones among them. The last is open. */
  private nesting: Span[] = [];
  private spans: Span[] = [];
  private waits: Wait[] = [];
  private sends: MessageEnd[] = [];
  private receives: MessageEnd[] = [];
  private readonly totals = new Map<string, CallTotal>();
  private readonly traffic = new Map<number, Traffic>();
  /** The time up to which waiting has been counted. */
  private counted: number;
  private summary: { start: number; waited: number; spans: number } | undefined = undefined;
  /** The real time at which the allowance of batches would be full again. */
  private restedAt = 0;
  private isBatchDue = false;

  constructor(time: () => number, origin: Batch['origin'], records: number, post: (batch: Batch) => void) {
    this.time = time;
    this.origin = origin;
    this.recordsLeft = records;
    this.post = post;
    this.began = this.counted = time();
    this.flush();
  }

  begin(name: string, kind: Span['kind'], detail: string, start = this.time()): Span {
    this.countWaiting(start);
    const span = { name, kind, start, end: start, detail };
    this.open.add(span);
    this.nesting.push(span);
    this.changed();
    return span;
  }

  /** `count` is 0 for the second span of a call that was awaited late. */
  end(span: Span, count = 1, end = this.time()): void {
    span.end = end;
    this.countWaiting(end);
    this.open.delete(span);
    while (this.nesting.length > 0 && !this.open.has(this.nesting.at(-1)!)) this.nesting.pop();
    if (this.nesting.length > 2 * this.open.size + 64) this.nesting = [...this.open];

    const seconds = end - span.start;
    const total = this.totals.get(span.name) ?? { count: 0, seconds: 0, longest: 0 };
    total.count += count;
    total.seconds += seconds;
    total.longest = Math.max(total.longest, seconds);
    this.totals.set(span.name, total);
    if (this.mayRecord() || seconds > this.summarySeconds()) this.spans.push(span);
    else this.summary!.spans++;
    this.changed();
  }

  countTraffic(dest: number, bytes: number): void {
    const traffic = this.traffic.get(dest) ?? { messages: 0, bytes: 0 };
    traffic.messages++;
    traffic.bytes += bytes;
    this.traffic.set(dest, traffic);
  }

  sent(dest: number, key: number, bytes: number): void {
    this.countTraffic(dest, bytes);
    if (this.mayRecord()) this.sends.push([dest, key, this.time(), bytes]);
    this.sendLate();
  }

  received(source: number, key: number): void {
    if (this.mayRecord()) this.receives.push([source, key, this.time(), 0]);
    this.sendLate();
  }

  /** The program has nothing more to do, or is stuck if a span is open. */
  finish(time: number): void {
    if (this.open.size === 0) this.finished ??= time;
    if (this.summary) this.endSummary();
    this.flush();
  }

  private mayRecord(): boolean {
    if (this.recordsLeft-- > 0) return true;
    this.summary ??= { start: this.counted, waited: 0, spans: 0 };
    return false;
  }

  private summarySeconds(): number {
    return (this.counted - this.began) * SUMMARY_SHARE;
  }

  /** The innermost open span says whether the rank has been waiting. */
  private countWaiting(now: number): void {
    if (now <= this.counted) return;
    const isWaiting = this.nesting.at(-1)?.kind === 'call';
    if (this.summary && now - this.summary.start > this.summarySeconds()) this.endSummary();
    const isShort = this.summary !== undefined && now - this.counted <= this.summarySeconds();
    if (isWaiting && isShort) this.summary!.waited += now - this.counted;
    else if (isWaiting) this.waits.push([this.counted, now, 1]);
    if (this.summary && !isShort) this.summary.start = now;
    this.counted = now;
  }

  private endSummary(): void {
    const { start, waited, spans } = this.summary!;
    const end = this.counted;
    if (waited > 0) this.waits.push([start, end, waited / (end - start)]);
    if (spans > 0)
      this.spans.push({ name: 'short calls', kind: 'summary', start, end, detail: `${spans} of them` });
    this.summary = { start: end, waited: 0, spans: 0 };
  }

  private changed(): void {
    const now = performance.now() / 1000;
    if (this.restedAt - now > BURST / BATCHES_PER_SECOND) return this.sendLate();
    this.restedAt = Math.max(this.restedAt, now) + 1 / BATCHES_PER_SECOND;
    this.flush();
  }

  private sendLate(): void {
    if (this.isBatchDue) return;
    this.isBatchDue = true;
    setTimeout(() => {
      this.isBatchDue = false;
      this.flush();
    }, LATE_BATCH_MS).unref();
  }

  private flush(): void {
    const { origin, finished, spans, waits, sends, receives } = this;
    const open = this.nesting.slice(-BURST).filter((span) => this.open.has(span));
    const [totals, traffic] = [[...this.totals], [...this.traffic]];
    const [serial, time] = [this.batches++, this.counted];
    this.post({ serial, time, origin, finished, spans, open, waits, sends, receives, totals, traffic });
    this.origin = undefined;
    [this.spans, this.waits, this.sends, this.receives] = [[], [], [], []];
    this.totals.clear();
    this.traffic.clear();
  }
}
