// The ids and sizes on `item`, in terms of the few that a back end supplies.
import { SUB_GROUP_SIZE } from '../kernel.ts';
import type { Context } from './context.ts';
import { constant, volumeOf, type IdName, type Op, type Triple, type Value } from './ir.ts';

const AXES = ['X', 'Y', 'Z'] as const;
const OF_RANGE = /^(globalId|globalSize|[xyz])$/;
const OF_GROUPS = /^((local|group)([XYZ]|Id)|localSize|groupCount|subGroup\.(id|lane))$/;

/** A range without work-groups is cut into groups of one sub-group, for a kernel that asks about them. */
const IMPLIED_GROUP: Triple = [SUB_GROUP_SIZE, 1, 1];

export function layoutOf({ signature, findings }: Context): { local: Triple | undefined; flat: boolean } {
  if (signature.local) return { local: signature.local, flat: false };
  if (findings.impliesGroups) return { local: IMPLIED_GROUP, flat: true };
  return { local: undefined, flat: signature.shortRows };
}

export function needGroups(context: Context): void {
  if (layoutOf(context).local) return;
  context.findings.impliesGroups = true;
  context.builder.stale = true;
}

/** The value of `item.name`, or `undefined` if that is no id or size. */
export function itemProperty(context: Context, name: string): Value | undefined {
  if (name === 'subGroup.size') return constant(SUB_GROUP_SIZE);
  if (OF_GROUPS.test(name)) needGroups(context);
  else if (!OF_RANGE.test(name)) return undefined;

  const { local, flat } = layoutOf(context);
  const { dimensions } = context.signature;
  const isOne = (value: Value): boolean => value.op === 'const' && value.number === 1;
  const apply = (op: Op, ...args: Value[]): Value => context.builder.pure(op, 'f64', args);
  const times = (a: Value, b: Value): Value => (isOne(b) ? a : apply('mul', a, b));
  const over = (a: Value, b: Value, round: Op = 'floor'): Value =>
    isOne(b) ? a : apply(round, apply('div', a, b));
  const id = (which: IdName): Value => context.floatingValue('id', which);
  const size = (axis: number): Value => (axis < dimensions ? context.input(axis) : constant(1));
  const side = (axis: number): Value => constant(local![axis]);
  const total = (): Value => times(times(size(0), size(1)), size(2));
  /** The back end's range has this many axes. */
  const axes = flat ? 1 : dimensions;
  const localId = (axis: number): Value => {
    const sides = (from: number, to: number): number => local!.slice(from, to).reduce((a, b) => a * b, 1);
    if (local![axis] === 1) return constant(0);
    const passed = over(id('localId'), constant(sides(0, axis)));
    return sides(axis + 1, 3) === 1 ? passed : apply('rem', passed, side(axis));
  };
  const groupId = (axis: number): Value => (axis < axes ? id(`group${AXES[axis]}`) : constant(0));
  const groups = (axis: number): Value => over(size(axis), side(axis));
  const position = (axis: number): Value => {
    if (axis >= axes) return constant(0);
    return local ? apply('add', times(groupId(axis), side(axis)), localId(axis)) : id(`global${AXES[axis]}`);
  };
  const linear = (along: (axis: number) => Value, count: (axis: number) => Value, axis = 0): Value =>
    axis === axes - 1
      ? along(axis)
      : apply('add', times(linear(along, count, axis + 1), count(axis)), along(axis));
  const coordinate = (axis: number): Value => {
    if (!flat || axis >= dimensions) return position(axis);
    const passed =
      axis === 0 ? position(0) : over(position(0), axis === 1 ? size(0) : times(size(0), size(1)));
    return axis === dimensions - 1 ? passed : apply('rem', passed, size(axis));
  };

  switch (name) {
    case 'globalId':
      return linear(position, size);
    case 'globalSize':
      return total();
    case 'localId':
      return id('localId');
    case 'localSize':
      return constant(volumeOf(local!));
    case 'groupId':
      return linear(groupId, groups);
    case 'groupCount':
      return over(total(), constant(volumeOf(local!)), 'ceil');
    case 'subGroup.id':
      return over(id('localId'), constant(SUB_GROUP_SIZE));
    case 'subGroup.lane':
      return apply('rem', id('localId'), constant(SUB_GROUP_SIZE));
    default: {
      const axis = 'xyz'.indexOf(name.at(-1)!.toLowerCase());
      return name.length === 1 ? coordinate(axis) : name.startsWith('local') ? localId(axis) : groupId(axis);
    }
  }
}
