// Finds the updates, such as `tile[id] += x`, whose element no other work-item updates meanwhile. They need no atomics.
import {
  contains,
  isFloating,
  isInteger,
  isPure,
  jumpsIn,
  regionsOf,
  walk,
  type Construct,
  type Label,
  type Program,
  type Region,
  type Statement,
  type Value,
} from '../language/ir.ts';
import { I32_MAX } from '../language/range.ts';
import { Divergence } from './divergence.ts';

/**
 * `inGroup` tells what varies within a work-group, and is absent unless all its work-items reach each barrier together.
 * `oneRow` says that the range has one axis and no groups.
 */
export function exclusiveUpdates(
  program: Program,
  inGroup: Divergence | undefined,
  oneRow: boolean,
): Set<Value> {
  const { main, aliased } = program;
  const updates: Value[] = [];
  walk(main, (statement) => {
    if (statement.kind === 'value' && statement.op === 'update') updates.push(statement);
  });
  const phases = new Phases(program);
  const inRow = new Divergence(main, ({ op }) => op === 'id');
  const ownsGlobal = ({ array, args: [index] }: Value): boolean =>
    oneRow &&
    !aliased &&
    isSteady(index) &&
    isDistinct(index, 'globalX', (value) => !inRow.depends(value)) &&
    updates.every((other) => other.array !== array || other.args[0] === index);
  const ownsLocal = (update: Value): boolean =>
    !!inGroup &&
    !phases.contended.has(update) &&
    isDistinct(update.args[0], 'localId', (value) => !inGroup.depends(value));
  const owns = { global: ownsGlobal, local: ownsLocal, private: () => true };
  return new Set(updates.filter((update) => owns[update.array!.space](update)));
}

const steady = new WeakMap<Value, boolean>();

/** Whether a value is the same whenever one work-item computes it. */
function isSteady(value: Value): boolean {
  if (!steady.has(value))
    steady.set(
      value,
      isFloating(value) || (value.op !== 'phi' && isPure(value) && value.args.every(isSteady)),
    );
  return steady.get(value)!;
}

/** Whether work-items that differ in `id` differ in the value. */
function isDistinct(value: Value, id: string, isShared: (value: Value) => boolean): boolean {
  const { op, type, args } = value;
  if (!isInteger(type)) return false;
  if (op === 'id') return value.name === id;
  const own = args.filter((arg) => !isShared(arg));
  if (own.length !== 1 || !isDistinct(own[0], id, isShared)) return false;
  if (op !== 'mul') return op === 'add' || op === 'sub' || op === 'convert';
  return (
    args.some((arg) => isShared(arg) && arg.range.min > 0) &&
    args.every(({ range }) => range.min >= 0) &&
    args[0].range.max * args[1].range.max <= I32_MAX
  );
}

/** Follows the updates of local memory that have run since the last barrier. */
class Phases {
  /** Those that share a phase with an update of the same array at another index. */
  readonly contended = new Set<Value>();
  private readonly arriving = new Map<Label, Value[]>();

  constructor({ main }: Program) {
    this.region(main.body, []);
  }

  private region({ body, exit }: Region, before: Value[]): void {
    let recent = before;
    for (const statement of body) {
      if (statement.kind === 'value') recent = statement.op === 'barrier' ? [] : this.run(statement, recent);
      else recent = this.construct(statement, recent);
    }
    if (exit) this.arrive(exit.label, recent);
  }

  private construct(construct: Construct, before: Value[]): Value[] {
    const hasBarrier = contains(construct, ({ op }) => op === 'barrier');
    if (hasBarrier) {
      for (const region of regionsOf(construct)) this.region(region, before);
      if (construct.kind === 'loop') this.region(construct.body, this.arriving.get(construct.head) ?? []);
      return this.arriving.get(construct.end) ?? [];
    }
    // Work-items may be anywhere within it at the same time, and those that leave it go on beside those that stay.
    let recent = before;
    walk(construct, (inner) => {
      recent = this.run(inner, recent);
      if (inner.kind === 'loop') walk(inner, (again) => (recent = this.run(again, recent)));
    });
    for (const { label } of jumpsIn(construct)) this.arrive(label, recent);
    return recent;
  }

  private arrive(label: Label, recent: Value[]): void {
    this.arriving.set(label, [...new Set([...(this.arriving.get(label) ?? []), ...recent])]);
  }

  private run(statement: Statement, recent: Value[]): Value[] {
    if (statement.kind !== 'value' || statement.op !== 'update') return recent;
    const [index] = statement.args;
    for (const other of recent) {
      if (other.array === statement.array && (other.args[0] !== index || !isSteady(index)))
        this.contended.add(other).add(statement);
    }
    return recent.includes(statement) ? recent : [...recent, statement];
  }
}
