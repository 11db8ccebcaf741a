import { cFunction } from './libc.ts';

const schedYield = cFunction<() => number>('int sched_yield()');

/** Lets another process have this core, if one wants it. Needs libc. */
export function yieldProcessor(): void {
  schedYield()();
}
