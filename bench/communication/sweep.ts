// Every operation at every size, on 2, 4 and 8 ranks. The plots come from the first two rows.
import type { Target } from '../harness/target.ts';
import { arrayCases, KiB, MiB, OPERATIONS, SIZES } from './cases.ts';

const ALL = ['barrier', ...OPERATIONS];
const FEWER_SIZES = [8, KiB, 64 * KiB, MiB, 16 * MiB];

export default [
  {
    id: 'S1',
    work: 'Every operation on `alloc` arrays, 8 B–16 MiB, 2 ranks',
    cases: arrayCases('Open MPI C', ALL, SIZES, { memory: 'alloc' }),
  },
  { id: 'S1', work: 'The same on ordinary arrays', cases: arrayCases('mpi4py', ALL, SIZES) },
  {
    id: 'S2',
    work: 'Every operation on `alloc` arrays, 8 B–16 MiB, 4 and 8 ranks on 2 cores',
    cases: [4, 8].flatMap((ranks) => arrayCases('Open MPI C', ALL, FEWER_SIZES, { ranks, memory: 'alloc' })),
  },
  {
    id: 'S2',
    work: 'The same on ordinary arrays',
    cases: [4, 8].flatMap((ranks) => arrayCases('Open MPI C', ALL, FEWER_SIZES, { ranks })),
  },
  {
    id: 'S3',
    work: 'Every operation without `into`, 8 B–16 MiB, 2 to 8 ranks',
    cases: [2, 4, 8].flatMap((ranks) =>
      arrayCases('mpi4py', OPERATIONS, FEWER_SIZES, { ranks, into: false }),
    ),
  },
] satisfies Target[];
