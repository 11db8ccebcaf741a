// Puts points of any number of dimensions on a plane.
import { sum } from './points.ts';
import { randomAt } from './random.ts';

const POWER_STEPS = 30;

export interface Axis {
  name: string;
  of(point: Float64Array): number;
}

/** The columns themselves if there are one or two, or else the two principal components of the sample. */
export function chooseAxes(sample: Float64Array[], names: string[]): Axis[] {
  if (names.length <= 2) return names.map((name, column) => ({ name, of: (point) => point[column] }));
  const mean = sample[0].map((_, column) => sum(sample.map((point) => point[column])) / sample.length);
  const centre = (point: Float64Array): Float64Array => point.map((value, column) => value - mean[column]);
  const rest = sample.map(centre);
  const variance = sum(rest.map((point) => dot(point, point)));
  return [1, 2].map((component) => {
    const direction = widestDirection(rest);
    let explained = 0;
    for (const point of rest) {
      const along = dot(point, direction);
      explained += along * along;
      addScaled(point, direction, -along);
    }
    const share = Math.round((100 * explained) / (variance || 1));
    return {
      name: `principal component ${component} (${share}% of the variance)`,
      of: (point) => dot(centre(point), direction),
    };
  });
}

/** By power iteration. It is zero if all the points are. */
function widestDirection(points: Float64Array[]): Float64Array {
  let direction = points[0].map((_, column) => randomAt(0, column));
  for (let step = 0; step < POWER_STEPS; step++) {
    const next = new Float64Array(direction.length);
    for (const point of points) addScaled(next, point, dot(point, direction));
    const length = next.reduce((total, value) => Math.hypot(total, value), 0) || 1;
    direction = next.map((value) => value / length);
  }
  return direction;
}

function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

function addScaled(to: Float64Array, from: Float64Array, factor: number): void {
  for (let i = 0; i < to.length; i++) to[i] += factor * from[i];
}
