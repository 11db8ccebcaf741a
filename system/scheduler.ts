import { cFunction } from './libc.ts';

const schedYield = cFunction<() => number>('int sched_yield()');
const schedGetCpu = cFunction<() => number>('int sched_getcpu()');

/** Lets another process have this core, if one wants it. Needs libc. */
export function yieldProcessor(): void {
  schedYield()();
}

export function currentProcessor(): number {
  return schedGetCpu()();
}
