// Named barriers between sub-groups, in the kernel language. One lane of a sub-group runs a step for all of them.
//
// A sub-group counts once in each round of a barrier. If it signals again before the round completes, that signal is
// kept for the next round, so a producer can run ahead. Barrier 0 is the work-group's own.
import { MOST_BARRIER_ID } from '../faults.ts';
import { helper, kernel, type Kernel } from '../kernel.ts';
import { CONSUMER, PRODUCER } from '../language/ir.ts';

/** What a step gives. Any more than these says that the barrier is under way with other counts, and holds them. */
export const Outcome = { done: 0, deadlock: 1, badArguments: 2, notSignalled: 3 } as const;
/** The outcome for other counts is `(producers + 1) * COUNTS + consumers`. */
export const COUNTS = 128;

export type Step = 'signal' | 'wait' | 'barrier' | 'end';

const LOCK = 0;
/** How many sub-groups wait or have ended. */
const STOPPED = 1;
/** For each sub-group, one more than the id at which it waits, or 0. */
const WAITING = 2;
/** A barrier's two sides each hold how many sub-groups it needs, how many are present, and each one's signals. */
const [NEEDED, PRESENT, SIGNALS] = [0, 1, 2];

/** Each step takes the state, which starts as `length` zeros, the sub-group's id, and the arguments of its call. */
export function barrierSteps(subGroups: number): { length: number; steps: Record<Step, Kernel> } {
  const side = SIGNALS + subGroups;
  /** After the sides come each sub-group's signals as a consumer that it has yet to wait for. */
  const [consuming, unawaited, stride] = [side, 2 * side, 2 * side + subGroups];
  const first = WAITING + subGroups;
  const uses = (): unknown[] => [
    subGroups,
    consuming,
    unawaited,
    stride,
    first,
    LOCK,
    STOPPED,
    WAITING,
    NEEDED,
    PRESENT,
    SIGNALS,
    COUNTS,
    PRODUCER,
    CONSUMER,
    MOST_BARRIER_ID,
    Outcome,
    lock,
    add,
    isWithin,
    isPast,
    enter,
    completeRound,
    arrive,
    block,
  ];

  const lock = helper(
    (state: Int32Array) => {
      while (Atomics.compareExchange(state, LOCK, 0, 1) !== 0);
    },
    { uses },
  );

  /** Within the lock, a change need not be atomic. Gives the new count. */
  const add = (state: Int32Array, at: number, change: number): number =>
    (state[at] = (state[at] + change) | 0);

  const isWithin = (number: number, least: number, most: number): boolean =>
    Number.isInteger(number) && number >= least && number <= most;

  const isPast = helper(
    (state: Int32Array, at: number, own: number) =>
      state[at + consuming + SIGNALS + own] <= state[at + unawaited + own],
    { uses },
  );

  const enter = helper(
    (state: Int32Array, at: number, own: number) => {
      if (add(state, at + SIGNALS + own, 1) === 1) add(state, at + PRESENT, 1);
    },
    { uses },
  );

  const completeRound = helper(
    (state: Int32Array, at: number) => {
      for (let each = 0, left = state[at + NEEDED]; left > 0; each = (each + 1) & 63) {
        if (state[at + SIGNALS + each] === 0) continue;
        left = (left - 1) | 0;
        if (add(state, at + SIGNALS + each, -1) === 0) add(state, at + PRESENT, -1);
      }
    },
    { uses },
  );

  const arrive = helper(
    (state: Int32Array, own: number, id: number, role: number, producers: number, consumers: number) => {
      const at = first + id * stride;
      const [expected, awaited] = [state[at + NEEDED], state[at + consuming + NEEDED]];
      const underWay = (state[at + PRESENT] | state[at + consuming + PRESENT]) !== 0;
      if (underWay && (expected !== producers || awaited !== consumers))
        return ((expected + 1) * COUNTS + awaited) | 0;
      state[at + NEEDED] = producers;
      state[at + consuming + NEEDED] = consumers;
      if (role & PRODUCER) enter(state, at, own);
      if (role & CONSUMER) {
        enter(state, at + consuming, own);
        add(state, at + unawaited + own, 1);
      }
      while (state[at + PRESENT] >= producers && state[at + consuming + PRESENT] >= consumers) {
        completeRound(state, at);
        completeRound(state, at + consuming);
        for (let each = subGroups; each > 0;) {
          each = (each - 1) & 63;
          if (state[WAITING + each] !== id + 1 || !isPast(state, at, each)) continue;
          Atomics.sub(state, STOPPED, 1);
          Atomics.store(state, WAITING + each, 0);
        }
      }
      return Outcome.done;
    },
    { uses },
  );

  /** Lets the lock go, and waits for the round. Once all sub-groups have stopped, none can wake another. */
  const block = helper(
    (state: Int32Array, own: number, id: number) => {
      const at = first + id * stride;
      const signalled = add(state, at + unawaited + own, -1) >= 0;
      if (signalled && !isPast(state, at, own)) {
        state[WAITING + own] = id + 1;
        Atomics.add(state, STOPPED, 1);
      }
      Atomics.store(state, LOCK, 0);
      while (Atomics.load(state, WAITING + own) !== 0) {
        if (Atomics.load(state, STOPPED) === subGroups) return Outcome.deadlock;
      }
      return signalled ? Outcome.done : Outcome.notSignalled;
    },
    { uses },
  );

  const steps = {
    signal: kernel(
      (
        _item,
        state: Int32Array,
        own: number,
        id: number,
        role: number,
        producers: number,
        consumers: number,
      ) => {
        const counts =
          isWithin(producers, 0, subGroups) && isWithin(consumers, 0, subGroups) && producers + consumers > 0;
        if (!isWithin(id, 1, MOST_BARRIER_ID) || !counts) return Outcome.badArguments;
        lock(state);
        const outcome = arrive(state, own, id & MOST_BARRIER_ID, role | 0, producers | 0, consumers | 0);
        Atomics.store(state, LOCK, 0);
        return outcome;
      },
      { uses },
    ),
    wait: kernel(
      (_item, state: Int32Array, own: number, id: number) => {
        if (!isWithin(id, 1, MOST_BARRIER_ID)) return Outcome.badArguments;
        lock(state);
        return block(state, own, id & MOST_BARRIER_ID);
      },
      { uses },
    ),
    barrier: kernel(
      (_item, state: Int32Array, own: number) => {
        lock(state);
        arrive(state, own, 0, CONSUMER, 0, subGroups);
        return block(state, own, 0);
      },
      { uses },
    ),
    end: kernel(
      (_item, state: Int32Array) => {
        Atomics.add(state, STOPPED, 1);
        return Outcome.done;
      },
      { uses },
    ),
  };
  return { length: first + (MOST_BARRIER_ID + 1) * stride, steps };
}
