// The range of a launch, as users give it.
import { inspect } from 'node:util';
import type { Triple } from '../language/ir.ts';

export type Shape = number | readonly number[];
/** `n`, `[nx, ny]` or `[nx, ny, nz]` work-items, or that as `global`, cut into work-groups of the shape `local`. */
export type LaunchRange = Shape | { readonly global: Shape; readonly local?: Shape };

const MOST_GROUP_SIZE = 1024;

export interface Geometry {
  readonly global: Triple;
  readonly local: Triple | undefined;
}

function tripleOf(shape: unknown, name: string, least: number): Triple {
  const fits = (side: unknown): side is number => Number.isSafeInteger(side) && (side as number) >= least;
  if (fits(shape)) return [shape, 1, 1];
  if (Array.isArray(shape) && shape.length >= 1 && shape.length <= 3 && [...shape].every(fits)) {
    const [x, y = 1, z = 1] = shape as number[];
    if (x * y * z <= Number.MAX_SAFE_INTEGER) return [x, y, z];
  }
  throw new RangeError(
    `${name} must be a whole number of ${least} or more, or a list of up to three, not ${inspect(shape)}`,
  );
}

export function geometryOf(range: LaunchRange): Geometry {
  if (typeof range !== 'object' || !range || !('global' in range))
    return { global: tripleOf(range, 'range', 0), local: undefined };
  const global = tripleOf(range.global, 'range.global', 0);
  if (range.local === undefined) return { global, local: undefined };
  const local = tripleOf(range.local, 'range.local', 1);
  const axes = (shape: Shape): number => (typeof shape === 'number' ? 1 : shape.length);
  if (axes(range.local) !== axes(range.global) || global.some((side, axis) => side % local[axis] !== 0)) {
    throw new RangeError(
      `range.local (${inspect(range.local)}) must have the shape of range.global (${inspect(range.global)}), and divide it along each axis`,
    );
  }
  const size = local[0] * local[1] * local[2];
  if (size > MOST_GROUP_SIZE)
    throw new RangeError(
      `range.local has ${size} work-items, and a work-group may have up to ${MOST_GROUP_SIZE}`,
    );
  return { global, local };
}
