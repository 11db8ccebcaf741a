// A rank's share of the points, which stays on the device.
import { free, type ArrayType, type Communicator, type DeviceBuffer, type Queue } from 'tsmpi';

export type Coordinates = Float32Array | Float64Array;
export type CoordinateType = ArrayType<Coordinates>;

/** A rank's rows are padded to a multiple of this, so that a kernel can take that many at a time. */
export const ROW_MULTIPLE = 16;

export interface Points {
  readonly world: Communicator;
  readonly queue: Queue;
  readonly Type: CoordinateType;
  readonly dims: number;
  /** This rank's points, one after another, and then the padding. */
  readonly coordinates: DeviceBuffer<Coordinates>;
  readonly rows: number;
  /** How many points the ranks before this one have. */
  readonly firstRow: number;
  readonly totalRows: number;
}

/** Moves arrays from `alloc` to the device, freeing each in turn so that the points are never held twice. */
export async function placePoints(
  world: Communicator,
  queue: Queue,
  Type: CoordinateType,
  dims: number,
  chunks: Coordinates[],
): Promise<Points> {
  const rows = sum(chunks.map((chunk) => chunk.length)) / dims;
  const coordinates = queue.buffer(Type, Math.ceil(rows / ROW_MULTIPLE) * ROW_MULTIPLE * dims);
  let length = 0;
  for (const chunk of chunks) {
    await coordinates.write(chunk, length);
    length += chunk.length;
    free(chunk);
  }
  const counts = await world.allgather(rows);
  const firstRow = sum(counts.slice(0, world.rank));
  return { world, queue, Type, dims, coordinates, rows, firstRow, totalRows: sum(counts) };
}

/** The points at `rows`, which count through all ranks' points. Each is fetched by the rank that has it. */
export async function fetchRows(points: Points, rows: number[]): Promise<Float64Array> {
  const { world, dims, coordinates } = points;
  const fetched = new Float64Array(rows.length * dims);
  for (const [i, globalRow] of rows.entries()) {
    const row = globalRow - points.firstRow;
    if (row >= 0 && row < points.rows)
      fetched.set(await coordinates.read({ start: row * dims, count: dims }), i * dims);
  }
  return world.allreduce(fetched, 'sum', { into: fetched });
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}
