// Results as JSON: what a run saves, how runs merge, and what they mean for a target.
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, release, totalmem, type } from 'node:os';
import { peerName, type Case, type Target } from './target.ts';

export interface Result {
  id: string;
  work: string;
  peer: string;
  case: string;
  machine: string;
  ours?: number;
  theirs?: number;
  /** What was not installed. */
  missing?: string;
  error?: string;
}

export interface Results {
  /** The versions used on each machine. */
  machines: Record<string, Record<string, string>>;
  results: Result[];
}

export interface Verdict {
  target: Target;
  /** The cases that have a result. */
  results: Result[];
  /** The ratios to the peer, or our values where there is no peer. Absent when nothing was measured. */
  figures?: { least: number; most: number; mean: number };
  status: string;
}

type Key = Pick<Result, 'id' | 'work' | 'peer' | 'case'>;

export function keyOf(target: Target, each: Case): Key {
  return { id: target.id, work: target.work, peer: peerName(target), case: each.name };
}

function byKey(results: Result[]): Map<string, Result> {
  return new Map(results.map((result) => [keyText(result), result]));
}

function keyText(key: Key): string {
  return [key.id, key.work, key.peer, key.case].join('\n');
}

export function thisMachine(): string {
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${cpus()[0].model.trim()}, ${availableParallelism()} cores, ${memory} GiB, ${type()} ${release()}`;
}

export function readResults(file: string): Results {
  return JSON.parse(readFileSync(file, 'utf8')) as Results;
}

/** A later result of a case replaces an earlier one, unless its machine lacked what the case needs, such as a GPU. */
export function merge(runs: Results[]): Results {
  const all = runs.flatMap((run) => run.results);
  const results = [...byKey([...all, ...all.filter((result) => !result.missing)]).values()];
  const machines: Results['machines'] = {};
  for (const [name, versions] of runs.flatMap((run) => Object.entries(run.machines))) {
    if (results.some(({ machine }) => machine === name)) machines[name] = { ...machines[name], ...versions };
  }
  return { machines, results };
}

/** How many times faster than the peer we were. */
export function ratioOf({ ours, theirs }: Result): number | undefined {
  return ours === undefined || theirs === undefined ? undefined : theirs / ours;
}

export function judge(targets: Target[], all: Result[]): Verdict[] {
  const index = byKey(all);
  return targets.map((target) => {
    const results = target.cases.flatMap((each) => index.get(keyText(keyOf(target, each))) ?? []);
    const values = results.flatMap((result) => (result.peer ? ratioOf(result) : result.ours) ?? []);
    const mean = Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
    const figures = values.length
      ? { least: Math.min(...values), most: Math.max(...values), mean }
      : undefined;
    return { target, results, figures, status: statusOf(target, results, values, mean) };
  });
}

export function meets(target: Target, figure: number): boolean {
  return figure >= (target.speedup ?? 0) && figure <= (target.limit ?? Infinity);
}

function statusOf(target: Target, results: Result[], values: number[], mean: number): string {
  const missing = results.find((result) => result.missing)?.missing;
  if (results.some((result) => result.error)) return 'failed';
  if (missing) return `${missing} is missing`;
  if (!results.length) return 'not measured';
  if (results.length < target.cases.length)
    return `${results.length} of ${target.cases.length} cases measured`;
  if (target.speedup === undefined && target.limit === undefined) return '';
  const misses = (target.mean ? [mean] : values).filter((value) => !meets(target, value)).length;
  if (!misses) return 'met';
  return target.mean || values.length === 1 ? 'missed' : `missed in ${misses} of ${values.length} cases`;
}
