// The errors of a running kernel, worded once for every device.
import type { NumberArray } from '../system/typed-array.ts';
import type { Launch } from './device.ts';
import { errorAt, lineOf } from './language/errors.ts';
import { volumeOf, type KernelArray, type Program, type Triple, type Value } from './language/ir.ts';
import { SUB_GROUP_SIZE } from './kernel.ts';

export const MOST_BARRIER_ID = 15;

/** The methods of `Faults` that make an error. */
export type FaultKind =
  'badIndex' | 'badLane' | 'noResult' | 'divergent' | 'disagreeing' | 'badBarrier' | 'deadlock';

/** A work-item as a back end knows it: its place in the launch's extent, and in its group if it has one. */
export interface Culprit {
  readonly position: Triple;
  readonly localId: number;
}

function nameOf({ local, flat }: Program, { inputs }: Launch, { position, localId }: Culprit): string {
  const [sideX, sideY] = local ?? [1, 1];
  const within = [localId % sideX, Math.floor(localId / sideX) % sideY, Math.floor(localId / sideX / sideY)];
  const [x, y, z] = position.map((at, axis) => (local ? at * local[axis] + within[axis] : at));
  const [width, height, depth] = inputs;
  const id = flat ? x : x + width * (y + height * z);
  const place = [id % width, Math.floor(id / width) % height, Math.floor(id / width / height)];
  const axes = depth > 1 ? 3 : height > 1 ? 2 : 0;
  const coordinates = place.slice(0, axes).map((at, axis) => `${'xyz'[axis]} = ${at}`);
  return `work-item ${id}${axes ? ` (${coordinates.join(', ')})` : ''}`;
}

function lengthIn({ inputs }: Launch, { length }: KernelArray): number {
  return length.op === 'const' ? length.number : inputs[length.number];
}

/** A kernel trusts the length that an array had at its launch, and other code may have run since. */
export function checkLength(launch: Launch, array: KernelArray, view: NumberArray): void {
  if (view.length < lengthIn(launch, array))
    throw new TypeError(`${array.name} was transferred or shrunk while a kernel was using it`);
}

export class Faults {
  private readonly program: Program;
  private readonly launch: Launch;

  constructor(program: Program, launch: Launch) {
    this.program = program;
    this.launch = launch;
  }

  lengthOf({ array }: Value): number {
    return lengthIn(this.launch, array!);
  }

  badIndex(access: Value, index: number, culprit: Culprit): Error {
    const { name } = access.array!;
    const problem = Number.isInteger(index)
      ? `is out of range for ${name} (length ${this.lengthOf(access)})`
      : `into ${name} is not a whole number`;
    return this.at(access, culprit, `index ${index} ${problem}`, RangeError);
  }

  badLane(shuffle: Value, lane: number, culprit: Culprit): Error {
    const exists = Number.isInteger(lane) && lane >= 0 && lane < SUB_GROUP_SIZE;
    const problem = exists
      ? 'does not reach this call with the others'
      : `is not from 0 to ${SUB_GROUP_SIZE - 1}`;
    return this.at(shuffle, culprit, `lane ${lane} ${problem}`, RangeError);
  }

  noResult(end: Value, culprit: Culprit): Error {
    return this.at(end, culprit, 'the kernel returns no value to reduce', TypeError);
  }

  /** Only some work-items of a sub-group reach a barrier, a signal or a wait. */
  divergent(call: Value, culprit: Culprit): Error {
    const problem = `only some work-items of a sub-group reach this ${call.op}, so the barrier can never complete`;
    return this.at(call, culprit, problem);
  }

  /** The work-items of a sub-group give a signal or a wait different arguments. */
  disagreeing(call: Value, culprit: Culprit): Error {
    return this.at(call, culprit, `the work-items of a sub-group give this ${call.op} different arguments`);
  }

  /** `problem` is from `problemWithSignal`, or the like. */
  badBarrier(call: Value, problem: string, culprit: Culprit): Error {
    return this.at(call, culprit, problem, RangeError);
  }

  /** `waits` has an entry for each run of work-items: the call at which they wait, or `undefined` if they have ended. */
  deadlock(group: Triple, waits: (Value | undefined)[], runLength: number): Error {
    const { extent } = this.launch;
    const size = volumeOf(this.program.local!);
    const counts = new Map<string, number>();
    waits.forEach((call, run) => {
      const state = call ? `wait at ${lineOf(call.site!)}` : 'have ended';
      counts.set(state, (counts.get(state) ?? 0) + Math.min(runLength, size - run * runLength));
    });
    const states = [...counts].map(([state, count]) => `${count} ${state}`).join(', ');
    const id = group[0] + extent[0] * (group[1] + extent[1] * group[2]);
    const problem = `deadlock: this barrier can never complete. Of the work-items of group ${id}, ${states}`;
    return errorAt(waits.find((call) => call)!.site!, problem);
  }

  private at({ site }: Value, culprit: Culprit, problem: string, Kind: ErrorConstructor = Error): Error {
    return errorAt(site!, `${problem}, in ${nameOf(this.program, this.launch, culprit)}`, Kind);
  }
}

export function problemWithBarrierId(id: number): string | undefined {
  if (Number.isInteger(id) && id >= 1 && id <= MOST_BARRIER_ID) return undefined;
  return `the id of a named barrier must be from 1 to ${MOST_BARRIER_ID}, not ${id}`;
}

export function problemWithCounts(
  producers: number,
  consumers: number,
  subGroups: number,
): string | undefined {
  const fits = (count: number): boolean => Number.isInteger(count) && count >= 0 && count <= subGroups;
  if (fits(producers) && fits(consumers) && producers + consumers > 0) return undefined;
  return `a barrier of ${producers} producers and ${consumers} consumers can never complete in a group of ${subGroups} sub-groups`;
}

/** Each pair has the producers and the consumers. */
export function otherCountsUnderWay(id: number, underWay: number[], given: number[]): string {
  return `barrier ${id} is under way with ${underWay[0]} producers and ${underWay[1]} consumers, not ${given.join(' and ')}`;
}

export function waitWithoutSignal(id: number): string {
  return `this wait can never complete: the sub-group has not signalled barrier ${id} as a consumer`;
}
