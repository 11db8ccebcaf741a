// Says why a job that has come to rest cannot finish.
import type { IdleReport, OpenCall } from './job.ts';

export type RankState =
  | { is: 'running' }
  | { is: 'sharing'; value: unknown }
  | { is: 'idle'; report: IdleReport; exitCode: number }
  | { is: 'exiting'; report: IdleReport }
  | { is: 'gone' };

export interface Failure {
  status: number;
  message: string;
}

/** Such as "rank 2" or "ranks 0, 3-7". */
export function nameRanks(ranks: number[]): string {
  const sorted = [...new Set(ranks)].sort((a, b) => a - b);
  const runs: number[][] = [];
  for (const rank of sorted) {
    const run = runs.at(-1);
    if (run?.at(-1) === rank - 1) run.push(rank);
    else runs.push([rank]);
  }
  const names = runs.map((run) => (run.length > 2 ? `${run[0]}-${run.at(-1)}` : run.join(', ')));
  return `${sorted.length > 1 ? 'ranks' : 'rank'} ${names.join(', ')}`;
}

const CALLS_SHOWN = 4;

export function describeCalls(calls: OpenCall[]): string {
  const texts = calls.map(({ call, peers }) => `${call} for ${peers.length ? nameRanks(peers) : 'any rank'}`);
  const distinct = [...new Set(texts)];
  const more = distinct.length > CALLS_SHOWN ? `, and in ${distinct.length - CALLS_SHOWN} more calls` : '';
  return `in ${distinct.slice(0, CALLS_SHOWN).join(', and in ')}${more}`;
}

function callsOf(state: RankState): OpenCall[] {
  return 'report' in state ? state.report.calls : [];
}

function hasEnded(state: RankState): boolean {
  return state.is === 'idle'
    ? state.report.calls.length === 0
    : state.is === 'exiting' || state.is === 'gone';
}

/** What a rank is doing, as the rest of a sentence that starts with its name. */
export function describeState(state: RankState): string {
  const calls = callsOf(state);
  switch (state.is) {
    case 'running':
      return 'is computing, or has not called init()';
    case 'sharing':
      return 'waits in init() for the other ranks';
    case 'idle':
      return calls.length ? `waits ${describeCalls(calls)}` : 'has ended';
    default:
      return calls.length ? `exited while it waited ${describeCalls(calls)}` : 'has exited';
  }
}

export function nameRank(rank: number, hosts: readonly string[]): string {
  return `rank ${rank} on ${hosts[rank]}`;
}

/** The failure of a job in which no rank can go on, or `undefined` when all are simply done. */
export function judgeRest(states: RankState[], hosts: readonly string[]): Failure | undefined {
  const mistakes = states.flatMap((state) => ('report' in state ? state.report.mistakes : []));
  if (mistakes.length) return { status: 1, message: mistakes[0] };

  const ranks = [...states.keys()];
  const waiting = ranks.filter((rank) => callsOf(states[rank]).length);
  if (!waiting.length) return undefined;

  const calls = waiting.flatMap((rank) => callsOf(states[rank]));
  const awaited = new Set(calls.flatMap(({ peers }) => peers));
  const anyWillDo = calls.some(({ peers }) => !peers.length);
  const ended = ranks.filter((rank) => hasEnded(states[rank]));
  const missed = ended.filter((rank) => anyWillDo || awaited.has(rank));
  const lines = [...new Set([...waiting, ...missed])].map(
    (rank) => `  ${nameRank(rank, hosts)} ${describeState(states[rank])}`,
  );

  for (const rank of ended) {
    const state = states[rank];
    if (state.is !== 'idle' || !state.exitCode) continue;
    const cause = `${nameRank(rank, hosts)} exited with status ${state.exitCode}`;
    return { status: state.exitCode, message: cause };
  }
  const headline = waiting.every((rank) => hasEnded(states[rank]))
    ? `${nameRanks(waiting)} exited with a call under way`
    : missed.length
      ? `deadlock: ${nameRanks(missed)} ended while others still waited`
      : 'deadlock: every remaining rank waits, and nothing can wake any of them';
  return { status: 1, message: [headline, ...lines].join('\n') };
}
