// What our workers share.
import { init } from 'tsmpi';
import type { Group } from './timing.ts';

export const world = await init();

export const everyone: Group = {
  barrier: () => world.barrier(),
  greatest: (values) => world.allreduce(values, 'max'),
};

/** One check from every rank's digest. */
export function total(digest: number): Promise<number> {
  return world.allreduce(digest * (world.rank + 1), 'sum');
}
