// What a program needs of the GPU beyond one thread for each work-item.
import type { Compiled } from '../language/compile.ts';
import {
  contains,
  crossesLanes,
  synchronises,
  usedValues,
  type Statement,
  type Value,
} from '../language/ir.ts';
import { Divergence } from './divergence.ts';
import { exclusiveUpdates } from './exclusive.ts';

export interface Plan {
  /**
   * `plain` barriers are sure to be reached by the whole group. `counted` ones also count the work-items that have
   * ended instead. With `named` ones, all barriers are kept in local memory, since the hardware's count whole warps.
   */
  readonly barriers: 'plain' | 'counted' | 'named' | undefined;
  /** Whether each sub-group keeps track of which of its lanes run together. */
  readonly inStep: boolean;
  /** Whether work-items may hand data to each other through Atomics, which must then order other accesses. */
  readonly ordered: boolean;
  /** The updates that need no atomics. */
  readonly exclusive: ReadonlySet<Value>;
  /** Whether a loop may wait for a work-item that has stopped at a fault, and so must look out for one. */
  readonly mayWait: (loop: Statement) => boolean;
}

export function plan({ program, bands }: Compiled): Plan {
  const { main, aliased, local, flat } = program;
  const has = (test: (value: Value) => boolean): boolean => contains(main, test);
  const used = usedValues(main);
  const observes = (value: Value): boolean => value.op === 'update' && used.has(value);
  const readsWritten = ({ op, array }: Value): boolean =>
    op === 'load' && (array!.written || (aliased && array!.space === 'global'));
  const fromOthers = (value: Value): boolean =>
    value.op === 'update' || crossesLanes(value) || readsWritten(value);

  const inGroup = new Divergence(main, (value) => fromOthers(value) || value.name === 'localId');
  let barriers: Plan['barriers'];
  if (has(({ op }) => op === 'signal' || op === 'wait')) barriers = 'named';
  else if (has((value) => synchronises(value) && inGroup.apart.has(value))) barriers = 'counted';
  else if (has(synchronises)) barriers = 'plain';
  const together = barriers === undefined || barriers === 'plain';

  const communicates = barriers || has((value) => crossesLanes(value) || observes(value));
  const waiting = communicates ? new Divergence(main, fromOthers).apart : undefined;
  const oneRow = !local && (flat || (bands[1].max === 1 && bands[2].max === 1));
  return {
    barriers,
    inStep: !together || has(crossesLanes),
    ordered:
      has((value) => observes(value) && /xchange|load/.test(value.name)) ||
      (has(observes) && has((value) => readsWritten(value) && value.array!.space !== 'private')),
    exclusive: exclusiveUpdates(program, together ? inGroup : undefined, oneRow),
    mayWait: (loop) => !!waiting?.has(loop),
  };
}
