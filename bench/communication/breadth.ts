// The paths that no target names, each beside mpi4py. `--worst-first` ranks the gaps.
import type { Target } from '../harness/target.ts';
import { arrayCases, OPERATIONS, valueCases } from './cases.ts';

const ODD_SIZES = [3, 377, 12_347, 300_007].map((length) => 8 * length);
const TYPES = ['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64', 'float32'];
const MOVES = ['ping-pong', 'sendrecv', 'broadcast', 'gather', 'allgather', 'scatter', 'exchange'];
const MAIN = ['ping-pong', 'broadcast', 'allreduce', 'allgather', 'exchange'];
const SHARED = ['get', 'put', 'reduce', 'prefixReduce'];

export default [
  {
    id: 'B2',
    work: 'Odd lengths on 3 and 7 ranks',
    cases: [3, 7].flatMap((ranks) => arrayCases('mpi4py', OPERATIONS, ODD_SIZES, { ranks })),
  },
  {
    id: 'B3',
    work: 'allreduce and scan of every element type',
    cases: TYPES.flatMap((type) => arrayCases('mpi4py', ['allreduce', 'scan'], [200, 800_008], { type })),
  },
  {
    id: 'B4',
    work: 'Numbers, objects, lists and strings, 2 and 3 ranks',
    cases: [2, 3].flatMap((ranks) => [
      ...valueCases([...MOVES, 'allreduce', 'scan'], 'number', 1, ranks),
      ...valueCases(MOVES, 'object', 1, ranks),
      ...valueCases(MOVES, 'records', 1000, ranks),
      ...valueCases(MOVES, 'numbers', 10_000, ranks),
      ...valueCases(MOVES, 'string', 100_000, ranks),
    ]),
  },
  {
    id: 'B5',
    work: 'Making communicators, and calls on the halves of a split',
    cases: [
      ...[2, 7].flatMap((ranks) => valueCases(['split', 'dup'], '', 1, ranks)),
      ...arrayCases('mpi4py', MAIN, ODD_SIZES, { ranks: 7, split: true }),
    ],
  },
  {
    id: 'B6',
    work: 'Shared arrays, beside windows',
    cases: [2, 3].flatMap((ranks) => [
      ...valueCases([...SHARED, 'fetchAdd'], 'shared', 1, ranks),
      ...valueCases(SHARED, 'shared', 100_003, ranks),
    ]),
  },
  {
    id: 'B7',
    work: 'The task farm on 2000 empty tasks',
    cases: [2, 3, 7].flatMap((ranks) => valueCases(['map'], 'tasks', 2000, ranks)),
  },
  {
    id: 'B8',
    work: '`--transport zmq`, beside loopback TCP',
    cases: [2, 3].flatMap((ranks) => [
      ...arrayCases('mpi4py', OPERATIONS, [24, ...ODD_SIZES.slice(2)], { ranks, lane: 'zmq' }),
      ...valueCases(
        MAIN.filter((op) => op !== 'allreduce'),
        'object',
        1,
        ranks,
        'zmq',
      ),
    ]),
  },
] satisfies Target[];
