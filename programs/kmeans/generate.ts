// Points for a run without a file: overlapping round clouds in a plane.
import { alloc } from 'tsmpi';
import type { Coordinates, CoordinateType } from './points.ts';
import { randomAt } from './random.ts';

const CLOUDS = 20;
const SIDE = 100;
const SPREAD = 4;

/** The `count` points from `start` on, in an array from `alloc`. */
export function generatePoints(
  Type: CoordinateType,
  seed: number,
  start: number,
  count: number,
): Coordinates {
  const centres = Float64Array.from({ length: 2 * CLOUDS }, (_, i) => SIDE * randomAt(seed, -1 - i));
  const points = alloc(Type, 2 * count);
  for (let i = 0; i < count; i++) {
    const draw = 3 * (start + i);
    const cloud = Math.floor(CLOUDS * randomAt(seed, draw));
    const radius = SPREAD * Math.sqrt(-2 * Math.log(1 - randomAt(seed, draw + 1)));
    const angle = 2 * Math.PI * randomAt(seed, draw + 2);
    points[2 * i] = centres[2 * cloud] + radius * Math.cos(angle);
    points[2 * i + 1] = centres[2 * cloud + 1] + radius * Math.sin(angle);
  }
  return points;
}
