import type { Communicator } from './communicator.ts';
import { NO_RANK } from './point-to-point.ts';
import { shareOf, type Share } from './team.ts';
import { checkOptions, checkWhole, show } from './values/show.ts';

/** A communicator whose ranks form a grid. They keep their order, with the last axis fastest. */
export interface Cartesian extends Communicator {
  readonly dims: readonly number[];
  readonly periodic: readonly boolean[];
  readonly coords: readonly number[];
  /** The ranks `by` places before and after this one along an axis: `NO_RANK` past an edge. */
  shift(axis: number, by?: number): { source: number; dest: number };
  /** A rank's share of `n` items, or this rank's share along an axis. */
  block(n: number, of?: number | { readonly axis: number }): Share;
}

export interface Grid {
  readonly dims: readonly number[];
  readonly periodic: readonly boolean[];
}

export function planGrid(
  size: number,
  asked: readonly number[],
  options: { readonly periodic?: boolean | readonly boolean[] } = {},
): Grid {
  checkOptions(options);
  const { periodic: wraps = false } = options;
  if (
    !Array.isArray(asked) ||
    asked.length === 0 ||
    !asked.every((dim) => Number.isInteger(dim) && dim >= 0)
  ) {
    throw new TypeError(`\`dims\` must be an array of whole numbers, not ${show(asked)}`);
  }
  const periodic: readonly boolean[] = typeof wraps === 'boolean' ? asked.map(() => wraps) : wraps;
  if (periodic?.length !== asked.length || !periodic.every((flag) => typeof flag === 'boolean')) {
    throw new TypeError(
      `\`periodic\` must be a boolean, or one for each of ${asked.length} axes, not ${show(wraps)}`,
    );
  }
  const rest = asked.reduce((left: number, dim: number) => left / (dim || 1), size);
  const chosen = factorise(rest, asked.filter((dim) => dim === 0).length, rest);
  if (!chosen) throw new RangeError(`\`dims\` ${show(asked)} do not make a grid of ${size} ranks`);
  return { dims: asked.map((dim: number) => dim || chosen.shift()!), periodic: [...periodic] };
}

/** `count` factors of `product`, as even as can be, largest first and none over `limit`. */
function factorise(product: number, count: number, limit: number): number[] | undefined {
  if (count === 0) return product === 1 ? [] : undefined;
  for (let factor = 1; factor <= Math.min(limit, product); factor++) {
    const others = product % factor === 0 && factorise(product / factor, count - 1, factor);
    if (others) return [factor, ...others];
  }
  return undefined;
}

export function onGrid(comm: Communicator, { dims, periodic }: Grid): Cartesian {
  const strides = dims.map((_, axis) => dims.slice(axis + 1).reduce((a, b) => a * b, 1));
  const coords = dims.map((dim, axis) => Math.floor(comm.rank / strides[axis]) % dim);
  const blockOfRank = comm.block.bind(comm);

  function checkAxis(axis: number): void {
    if (Number.isInteger(axis) && axis >= 0 && axis < dims.length) return;
    throw new RangeError(`\`axis\` must be from 0 to ${dims.length - 1}, not ${show(axis)}`);
  }

  function neighbour(axis: number, by: number): number {
    const wanted = coords[axis] + by;
    const wrapped = ((wanted % dims[axis]) + dims[axis]) % dims[axis];
    return periodic[axis] || wrapped === wanted
      ? comm.rank + (wrapped - coords[axis]) * strides[axis]
      : NO_RANK;
  }

  return Object.assign(comm, {
    dims: Object.freeze(dims),
    periodic: Object.freeze(periodic),
    coords: Object.freeze(coords),
    shift(axis: number, by = 1) {
      checkAxis(axis);
      if (!Number.isSafeInteger(by)) throw new RangeError(`\`by\` must be an integer, not ${show(by)}`);
      return { source: neighbour(axis, -by), dest: neighbour(axis, by) };
    },
    block(n: number, of?: number | { readonly axis: number }) {
      if (typeof of !== 'object' || of.axis === undefined)
        return blockOfRank(n, typeof of === 'object' ? undefined : of);
      checkAxis(of.axis);
      return shareOf(checkWhole(n, 'n'), dims[of.axis], coords[of.axis]);
    },
  });
}
