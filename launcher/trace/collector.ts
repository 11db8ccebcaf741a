// Gathers the ranks' batches while the job runs, and puts them on one clock when it has ended.
import type { Batch, CallTotal, MessageEnd, Span, Traffic, Wait } from '../../rank/trace/batch.ts';

export interface RankTrace {
  host: string;
  program: string;
  /** From `init` to the end of its program. */
  start: number;
  end: number;
  /** In the order of their start, the outer of two first. */
  spans: Span[];
  waits: Wait[];
  totals: Map<string, CallTotal>;
  traffic: Map<number, Traffic>;
}

export interface Message {
  source: number;
  dest: number;
  sent: number;
  received: number;
  bytes: number;
}

/** Times are seconds since the first rank's `init`. */
export interface Trace {
  ranks: RankTrace[];
  messages: Message[];
  seconds: number;
}

interface Recording extends RankTrace {
  sends: MessageEnd[];
  receives: MessageEnd[];
  origin?: Batch['origin'];
  last?: Batch;
  /** When the last batch came, on the launcher's clock. */
  heardAt: number;
}

export class Collector {
  private readonly recordings: Recording[];

  constructor(ranks: { host: string; program: string }[]) {
    this.recordings = ranks.map((rank) => ({
      ...rank,
      start: 0,
      end: 0,
      spans: [],
      waits: [],
      totals: new Map(),
      traffic: new Map(),
      sends: [],
      receives: [],
      heardAt: 0,
    }));
  }

  add(rank: number, batch: Batch): void {
    const recording = this.recordings[rank];
    if (batch.origin) [recording.origin, recording.start] = [batch.origin, batch.time];
    if (batch.serial > (recording.last?.serial ?? -1)) recording.last = batch;
    recording.heardAt = performance.now() / 1000;
    for (const span of batch.spans) recording.spans.push(span);
    for (const wait of batch.waits) recording.waits.push(wait);
    for (const send of batch.sends) recording.sends.push(send);
    for (const receive of batch.receives) recording.receives.push(receive);
    for (const [name, total] of batch.totals) addTotal(recording.totals, name, total);
    for (const [dest, { messages, bytes }] of batch.traffic) {
      const before = recording.traffic.get(dest) ?? { messages: 0, bytes: 0 };
      recording.traffic.set(dest, { messages: before.messages + messages, bytes: before.bytes + bytes });
    }
  }

  /** A rank that did not finish is taken to have gone on as it was, until now or until `virtualEnd`. */
  finish(virtualEnd?: number): Trace {
    const ranks = this.recordings;
    for (const rank of ranks) {
      if (!rank.last) continue;
      const cutOff = virtualEnd ?? rank.last.time + performance.now() / 1000 - rank.heardAt;
      rank.end = rank.last.finished ?? Math.max(cutOff, rank.last.time);
      closeOpenSpans(rank, rank.last);
    }
    const messages = pairMessages(ranks);
    const offsets = clockOffsets(ranks, messages);
    ranks.forEach((rank, i) => shift(rank, offsets[i]));
    for (const message of messages) {
      message.sent += offsets[message.source];
      message.received += offsets[message.dest];
    }
    return { ranks, messages, seconds: Math.max(...ranks.map(({ end }) => end)) };
  }
}

export function addTotal(totals: Map<string, CallTotal>, name: string, more: CallTotal): void {
  const { count, seconds, longest } = totals.get(name) ?? { count: 0, seconds: 0, longest: 0 };
  totals.set(name, {
    count: count + more.count,
    seconds: seconds + more.seconds,
    longest: Math.max(longest, more.longest),
  });
}

function closeOpenSpans(rank: RankTrace, { open, time }: Batch): void {
  for (const span of open) {
    const seconds = rank.end - span.start;
    rank.spans.push({ ...span, end: rank.end, detail: `${span.detail} (never returned)`.trim() });
    addTotal(rank.totals, span.name, { count: 1, seconds, longest: seconds });
  }
  if (open.at(-1)?.kind === 'call') rank.waits.push([time, rank.end, 1]);
}

function pairMessages(ranks: Recording[]): Message[] {
  const arrivals = new Map<string, number>();
  ranks.forEach(({ receives }, dest) => {
    for (const [source, key, time] of receives) arrivals.set(`${source} ${dest} ${key}`, time);
  });
  return ranks.flatMap(({ sends }, source) =>
    sends.flatMap(([dest, key, sent, bytes]) => {
      const received = arrivals.get(`${source} ${dest} ${key}`);
      return received === undefined ? [] : { source, dest, sent, received, bytes };
    }),
  );
}

/**
 * What to add to each rank's times. The ranks of a host share its monotonic clock. Hosts start from their
 * time of day, and one is moved later by as little as keeps messages from arriving before they were sent.
 */
function clockOffsets(ranks: Recording[], messages: Message[]): number[] {
  const first = ranks.find(({ origin }) => origin)?.origin?.wall ?? 0;
  const hostOffsets = new Map<string, number>();
  for (const { host, origin } of ranks) {
    if (origin && !hostOffsets.has(host)) hostOffsets.set(host, origin.wall - first - origin.monotonic);
  }
  const offsetOf = ({ host, origin }: Recording): number =>
    origin ? origin.monotonic + hostOffsets.get(host)! : 0;

  for (let pass = 1; pass < hostOffsets.size; pass++) {
    for (const { source, dest, sent, received } of messages) {
      const [from, to] = [ranks[source], ranks[dest]];
      const early = sent + offsetOf(from) - received - offsetOf(to);
      if (early > 0 && from.host !== to.host) hostOffsets.set(to.host, hostOffsets.get(to.host)! + early);
    }
  }
  const zero = Math.min(...ranks.filter(({ origin }) => origin).map((rank) => rank.start + offsetOf(rank)));
  return ranks.map((rank) => (rank.origin ? offsetOf(rank) - zero : 0));
}

function shift(rank: RankTrace, by: number): void {
  for (const stretch of [rank, ...rank.spans]) {
    stretch.start += by;
    stretch.end += by;
  }
  rank.spans.sort((a, b) => a.start - b.start || b.end - a.end);
  rank.waits = rank.waits.map(([start, end, share]) => [start + by, end + by, share]);
}
