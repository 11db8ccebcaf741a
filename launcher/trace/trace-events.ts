// A trace in the Trace Event format, which Perfetto and chrome://tracing open. Each rank is a process.
import type { Span } from '../../rank/trace/batch.ts';
import type { Message, RankTrace, Trace } from './collector.ts';

const nanoseconds = (seconds: number): number => Math.round(seconds * 1e9);
const microseconds = (seconds: number): number => nanoseconds(seconds) / 1000;

export function traceEvents(trace: Trace, otherData: Record<string, string>): string {
  const events = [...trace.ranks.flatMap(rankEvents), ...trace.messages.flatMap(arrowEvents)];
  const lines = events.map((event) => JSON.stringify(event)).join(',\n');
  return `{"displayTimeUnit":"ms","otherData":${JSON.stringify(otherData)},"traceEvents":[\n${lines}\n]}\n`;
}

function rankEvents({ host, program, start, end, spans }: RankTrace, pid: number): object[] {
  const whole: Span = { name: program, kind: 'work', start, end, detail: '' };
  const tracks = onTracks([whole, ...spans]);
  const name = `rank ${pid} on ${host}`;
  return [
    { ph: 'M', pid, tid: threadId(pid, 0), name: 'process_name', args: { name } },
    { ph: 'M', pid, tid: threadId(pid, 0), name: 'process_sort_index', args: { sort_index: pid } },
    ...tracks.flatMap((track, i) => [
      {
        ph: 'M',
        pid,
        tid: threadId(pid, i),
        name: 'thread_name',
        args: { name: i ? 'overlapping' : `rank ${pid}` },
      },
      ...track.map((span) => slice(pid, i, span)),
    ]),
  ];
}

/** Perfetto wants thread ids that no two processes share. */
function threadId(rank: number, track: number): number {
  return rank + track * 100_000;
}

function slice(pid: number, track: number, { name, kind, start, end, detail }: Span): object {
  const dur = (nanoseconds(end) - nanoseconds(start)) / 1000;
  const args = detail ? { detail } : undefined;
  return { ph: 'X', pid, tid: threadId(pid, track), cat: kind, name, ts: microseconds(start), dur, args };
}

const MOST_TRACKS = 64;

/** The slices of a track must nest, so a call that outlasts an earlier one goes on another track. */
function onTracks(spans: Span[]): Span[][] {
  const tracks: { spans: Span[]; ends: number[] }[] = [];
  for (const span of spans) {
    let track = tracks.find(({ ends }) => {
      while (ends.length > 0 && ends.at(-1)! <= span.start) ends.pop();
      return ends.length === 0 || ends.at(-1)! >= span.end;
    });
    if (!track && tracks.length < MOST_TRACKS) tracks.push((track = { spans: [], ends: [] }));
    track?.spans.push(span);
    track?.ends.push(span.end);
  }
  return tracks.map((track) => track.spans);
}

/** An arrow needs a slice at each end, and a message may arrive outside any call. */
function arrowEvents({ source, dest, sent, received, bytes }: Message, id: number): object[] {
  const end = (pid: number, time: number, name: string, flow: object): object[] => {
    const place = { pid, tid: threadId(pid, 0), cat: 'message', ts: microseconds(time) };
    return [
      { ph: 'X', ...place, name, dur: 0, args: { bytes } },
      { ...flow, ...place, name: 'message', id: id + 1 },
    ];
  };
  return [
    ...end(source, sent, `to ${dest}`, { ph: 's' }),
    ...end(dest, received, `from ${source}`, { ph: 'f', bp: 'e' }),
  ];
}
