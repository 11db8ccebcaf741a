// Input files that both sides read. Each is made when a case first needs it, and then kept.
import { appendFileSync, existsSync, renameSync, rmSync } from 'node:fs';
import { randomAt } from '../../programs/kmeans/random.ts';
import { cached } from '../harness/commands.ts';
import type { Input, Program } from '../harness/target.ts';
import { TYPES, type TypeName } from './read.ts';

const ROWS_PER_WRITE = 1 << 16;

interface Description {
  shape: keyof typeof SHAPES;
  rows: number;
  dims?: number;
  k?: number;
  /** Raw numbers of that type, or text. */
  type: TypeName | 'csv';
}

function normal(index: number): number {
  return Math.sqrt(-2 * Math.log(1 - randomAt(2, index))) * Math.cos(2 * Math.PI * randomAt(3, index));
}

/** The number at an index of the flattened rows. */
const SHAPES = {
  uniform: (index: number, { type }: { type: string }) =>
    type.includes('int')
      ? Math.floor((randomAt(1, index) - 0.5) * 2 ** (type === 'int64' ? 64 : 32))
      : randomAt(1, index),
  normal: (index: number) => 1e6 * normal(index),
  skewed: (index: number) => Math.floor(2 ** (30 * randomAt(1, index))),
  few: (index: number) => Math.floor(10 * randomAt(1, index)),
  presorted: (index: number) => index,
  // As scikit-learn's make_blobs: k clouds of unit deviation, with centres from -10 to 10.
  clustered: (index: number, { dims = 1, k = 1 }) => {
    const cloud = Math.floor(k * randomAt(4, Math.floor(index / dims)));
    return 20 * randomAt(5, cloud * dims + (index % dims)) - 10 + normal(index);
  },
};

function fileFor(description: Description): string {
  const { shape, rows, dims = 1, k, type } = description;
  const path = cached(`programs/${shape}-${rows}x${dims}${k ? `-${k}` : ''}.${type}`);
  if (existsSync(path)) return path;
  const partial = `${path}.partial`;
  rmSync(partial, { force: true });
  for (let row = 0; row < rows; row += ROWS_PER_WRITE) {
    const length = Math.min(ROWS_PER_WRITE, rows - row) * dims;
    const numbers = Array.from({ length }, (_, i) => SHAPES[shape](row * dims + i, description));
    appendFileSync(partial, encode(numbers, dims, type));
  }
  renameSync(partial, path);
  return path;
}

function encode(numbers: number[], dims: number, type: Description['type']): string | Uint8Array {
  if (type === 'csv')
    return numbers.map((value, i) => value.toFixed(6) + ((i + 1) % dims ? ',' : '\n')).join('');
  const array = type === 'int64' ? BigInt64Array.from(numbers, BigInt) : new TYPES[type](numbers);
  return new Uint8Array(array.buffer);
}

/** The same program, with the path of the data that an input describes added to it as `file`. */
export function withData(program: Program): Program {
  const addFile = (input: Input): Input => ({ ...input, file: fileFor(input as unknown as Description) });
  return { ...program, measure: (inputs, budget) => program.measure(inputs.map(addFile), budget) };
}
