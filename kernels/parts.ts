// Cuts a launch's extent into boxes, which run one after another.
import type { Part } from './language/footprints.ts';
import type { Triple } from './language/ir.ts';

export function wholeOf([x, y, z]: Triple): Part {
  return { first: [0, 0, 0], last: [x - 1, y - 1, z - 1] };
}

export function sizeOf({ first, last }: Part): number {
  return (last[0] - first[0] + 1) * (last[1] - first[1] + 1) * (last[2] - first[2] + 1);
}

/** The box of about `size` that starts at the linear position `start`. A row is cut only at multiples of `grain`. */
export function partAt([width, height, depth]: Triple, start: number, size: number, grain: number): Part {
  const x = start % width;
  const y = ((start - x) / width) % height;
  const z = ((start - x) / width - y) / height;
  const first: Triple = [x, y, z];
  if (x > 0 || size < width)
    return { first, last: [Math.min(width, x + Math.ceil(size / grain) * grain) - 1, y, z] };
  const rows = Math.floor(size / width);
  if (y > 0 || rows < height) return { first, last: [width - 1, Math.min(height, y + rows) - 1, z] };
  return { first, last: [width - 1, height - 1, Math.min(depth, z + Math.floor(rows / height)) - 1] };
}
