// The programs of the communication suites, and the cases that set them side by side.
import { bundled, compiled, mpirun, mpirunOverTcp, node, python, tsmpirun } from '../harness/commands.ts';
import { C_COMPILER, OPEN_MPI, pythonPackage } from '../harness/peers.ts';
import { worker } from '../harness/programs.ts';
import type { Case, Input, Program } from '../harness/target.ts';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const SMALL = [8, 128, KiB];
export const LARGE = [64 * KiB, 256 * KiB, MiB, 4 * MiB, 16 * MiB];
export const SIZES = [...SMALL, 8 * KiB, ...LARGE];

export const COLLECTIVES = [
  'broadcast',
  'reduce',
  'allreduce',
  'scan',
  'exscan',
  'reduceScatter',
  'gather',
  'allgather',
  'scatter',
  'exchange',
  'permute',
];
export const OPERATIONS = ['ping-pong', ...COLLECTIVES];

export type Peer = 'Open MPI C' | 'mpi4py' | 'zeromq.js';
type Lane = 'auto' | 'zmq';

const cores = 2;
const programs = new Map<string, Program>();

/** One program for each job, so that the job serves all its cases. */
export function program(name: Peer | 'tsmpi', file: string, ranks: number, lane: Lane): Program {
  const key = [name, file, ranks, lane].join();
  const path = `communication/${file}`;
  const launch = lane === 'zmq' ? mpirunOverTcp : mpirun;
  const sides = {
    tsmpi: { command: () => tsmpirun(ranks, '--transport', lane, bundled(`${path}.ts`)) },
    'zeromq.js': { command: () => node('communication/zeromq.ts') },
    'Open MPI C': {
      command: () => launch(ranks, cores, compiled(`${path}.c`, 'mpicc')),
      needs: [OPEN_MPI, C_COMPILER],
    },
    mpi4py: {
      command: () => launch(ranks, cores, ...python(`${path}.py`)),
      needs: [OPEN_MPI, pythonPackage('mpi4py'), pythonPackage('numpy')],
    },
  };
  if (!programs.has(key)) programs.set(key, worker({ name, cores, ...sides[name] }));
  return programs.get(key)!;
}

export function sizeName(bytes: number): string {
  if (bytes % MiB === 0) return `${bytes / MiB}MiB`;
  return bytes % KiB === 0 ? `${bytes / KiB}KiB` : `${bytes}B`;
}

export interface ArraySetting {
  ranks?: number;
  memory?: 'alloc' | 'ordinary';
  into?: boolean;
  type?: string;
  split?: boolean;
  lane?: Lane;
}

/** The input of arrays.ts, arrays.c and arrays.py. Calls too quick for the clock are timed 100 at a time. */
export function arrayInput(op: string, bytes: number, setting: ArraySetting = {}): Input {
  const { memory = 'ordinary', into = true, type = 'float64', split = false } = setting;
  const length = Math.ceil((8 * bytes) / Number(/\d+/.exec(type)));
  return { op, length, type, memory, into, split, calls: bytes > 4 * KiB ? 1 : 100 };
}

export function arrayCases(peer: Peer, ops: string[], sizes: number[], setting: ArraySetting = {}): Case[] {
  const { ranks = 2, memory = 'ordinary', into = true, type = '', split, lane = 'auto' } = setting;
  const words = [`n=${ranks}`, memory, into ? 'into' : 'new', type, split && 'split', lane === 'zmq' && lane];
  return ops.flatMap((op) =>
    (op === 'barrier' ? [8] : sizes).map((bytes) => ({
      name: [op, op !== 'barrier' && sizeName(bytes), ...words].filter(Boolean).join(' '),
      ours: [program('tsmpi', 'arrays', ranks, lane), arrayInput(op, bytes, setting)],
      peer: [program(peer, 'arrays', ranks, lane), arrayInput(op, bytes, { ...setting, memory: 'ordinary' })],
    })),
  );
}

/** Cases of values.ts beside values.py. */
export function valueCases(ops: string[], value: string, length = 1, ranks = 2, lane: Lane = 'auto'): Case[] {
  return ops.map((op) => {
    const input = { op, value, length, calls: length > 100 ? 1 : 100 };
    const words = [op, value, length > 1 && `length=${length}`, `n=${ranks}`, lane === 'zmq' && lane];
    return {
      name: words.filter(Boolean).join(' '),
      ours: [program('tsmpi', 'values', ranks, lane), input],
      peer: [program('mpi4py', 'values', ranks, lane), input],
    };
  });
}
