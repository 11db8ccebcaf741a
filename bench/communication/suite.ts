// The targets for communication on one host.
import type { Target } from '../harness/target.ts';
import {
  arrayCases,
  arrayInput,
  COLLECTIVES,
  KiB,
  LARGE,
  MiB,
  OPERATIONS,
  program,
  SMALL,
  valueCases,
} from './cases.ts';

const DIRECT = ['allreduce', 'reduce', 'broadcast'];
const OTHERS = OPERATIONS.filter((op) => !DIRECT.includes(op));
const CROWDED = [4, 8];

export default [
  {
    id: 'C1',
    work: 'allreduce, reduce and broadcast of `alloc` arrays, 64 KiB–16 MiB',
    speedup: 2,
    cases: arrayCases('Open MPI C', DIRECT, LARGE, { memory: 'alloc' }),
  },
  {
    id: 'C2',
    work: 'The other collectives and ping-pong on `alloc` arrays, 64 KiB–16 MiB',
    speedup: 1,
    cases: arrayCases('Open MPI C', OTHERS, LARGE, { memory: 'alloc' }),
  },
  {
    id: 'C3',
    work: 'All of them on ordinary arrays, 64 KiB–16 MiB',
    speedup: 1,
    cases: arrayCases('Open MPI C', OPERATIONS, LARGE),
  },
  {
    id: 'C4',
    work: 'All of them and barrier, 8 B–1 KiB',
    speedup: 1,
    cases: arrayCases('mpi4py', ['barrier', ...OPERATIONS], SMALL),
  },
  { id: 'C5', work: 'allreduce of a number', speedup: 2, cases: valueCases(['allreduce'], 'number') },
  { id: 'C5', work: 'Ping-pong of a small object', speedup: 1, cases: valueCases(['ping-pong'], 'object') },
  {
    id: 'C6',
    work: 'allreduce of 8 B, 4 and 8 ranks on 2 cores',
    speedup: 1 / 1.5,
    cases: CROWDED.flatMap((ranks) => arrayCases('Open MPI C', ['allreduce'], [8], { ranks })),
  },
  {
    id: 'C6',
    work: 'allreduce of a 1 MiB `alloc` array, 4 and 8 ranks on 2 cores',
    speedup: 1.5,
    cases: CROWDED.flatMap((ranks) =>
      arrayCases('Open MPI C', ['allreduce'], [MiB], { ranks, memory: 'alloc' }),
    ),
  },
  {
    id: 'C7',
    work: 'Ping-pong with `--transport zmq`, 8 B–16 MiB',
    speedup: 1 / 1.25,
    cases: arrayCases('zeromq.js', ['ping-pong'], [8, KiB, 64 * KiB, MiB, 16 * MiB], {
      lane: 'zmq',
      into: false,
    }),
  },
  {
    id: 'M1',
    work: 'Messages of the busiest rank in a small collective over ZeroMQ, 4 to 64 ranks',
    limit: 2,
    unit: 'log₂ N',
    cases: ['barrier', ...COLLECTIVES].flatMap((op) =>
      [4, 16, 64].map((ranks) => ({
        name: `${op} n=${ranks}`,
        ours: [program('tsmpi', 'messages', ranks, 'zmq'), arrayInput(op, 8)],
        expected: 1,
      })),
    ),
  },
] satisfies Target[];
