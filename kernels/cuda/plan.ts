// What a program needs of the GPU beyond one thread for each work-item.
import type { Compiled } from '../language/compile.ts';
import {
  constant,
  contains,
  crossesLanes,
  isInteger,
  synchronises,
  usedValues,
  type KernelArray,
  type Program,
  type Statement,
  type Value,
} from '../language/ir.ts';
import { Divergence } from './divergence.ts';
import { exclusiveUpdates } from './exclusive.ts';

/** The most counters that a block copies, which leaves room for a multiprocessor's other blocks. */
const MOST_COPIED = 8192;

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
  /** The arrays of counters that each block keeps a copy of, and that copy. */
  readonly copies: ReadonlyMap<KernelArray, KernelArray>;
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
  const exclusive = exclusiveUpdates(program, together ? inGroup : undefined, oneRow);
  return {
    barriers,
    inStep: !together || has(crossesLanes),
    ordered:
      has((value) => observes(value) && /xchange|load/.test(value.name)) ||
      (has(observes) && has((value) => readsWritten(value) && value.array!.space !== 'private')),
    exclusive,
    copies: copiesOf(program, (update) => !used.has(update) && !exclusive.has(update)),
    mayWait: (loop) => !!waiting?.has(loop),
  };
}

/**
 * Atomics on a short array in global memory wait for each other. If the kernel only adds whole numbers to it, the order
 * does not matter, so a block can count by itself and add its counts at the end.
 */
function copiesOf(
  { main, arrays, local, aliased }: Program,
  isBlind: (update: Value) => boolean,
): Plan['copies'] {
  const copies = new Map<KernelArray, KernelArray>();
  const onlyAdds = (access: Value): boolean =>
    access.op === 'update' && access.name === 'add' && isInteger(access.args[1].type) && isBlind(access);
  let room = local || aliased ? 0 : MOST_COPIED;
  for (const array of arrays) {
    const length = array.length.range.max;
    if (
      array.space !== 'global' ||
      !array.written ||
      array.element.bytes !== 4 ||
      !(length >= 1 && length <= room)
    )
      continue;
    if (contains(main, (access) => access.array === array && !onlyAdds(access))) continue;
    copies.set(array, { ...array, space: 'local', length: constant(length) });
    room -= length;
  }
  return copies;
}
