import { bundled, node, python, tsmpirun } from '../harness/commands.ts';
import { pythonPackage } from '../harness/peers.ts';
import { worker } from '../harness/programs.ts';
import type { Case, Input, Target } from '../harness/target.ts';
import { withData } from './data.ts';

const cores = 2;
const ours = withData(
  worker({ name: 'tsmpi', cores, command: () => tsmpirun(2, bundled('programs/sort.ts')) }),
);
const engine = withData(worker({ name: 'TypedArray.sort', cores, command: () => node('programs/sort.ts') }));
const numpy = withData(
  worker({
    name: 'NumPy',
    cores,
    needs: [pythonPackage('numpy')],
    command: () => python('programs/sort.py'),
  }),
);

function sort(peer: typeof numpy, type: string, shape = 'uniform', rows = 8 << 20, more: Input = {}): Case {
  const input = { type, shape, rows, ...more };
  return {
    name: `${more.byKey ? 'sortByKey' : 'sort'} ${type} ${shape} ${rows}`,
    ours: [ours, input],
    peer: [peer, peer === engine ? { ...input, engine: true } : input],
  };
}

const MAIN_TYPES = ['int32', 'float64'];
const OTHER_ROWS = 3_000_001;

export default [
  { id: 'P4', work: 'Sort 8 Mi int32; f64', speedup: 8, cases: MAIN_TYPES.map((type) => sort(engine, type)) },
  { id: 'P4', work: 'Sort 8 Mi int32; f64', cases: MAIN_TYPES.map((type) => sort(numpy, type)) },
  {
    id: 'P5',
    work: 'Sort of other types, sizes and distributions',
    mean: true,
    cases: [
      ...['uint8', 'int16', 'uint32', 'float32', 'int64'].map((type) =>
        sort(numpy, type, 'uniform', OTHER_ROWS),
      ),
      ...['skewed', 'few', 'presorted'].map((shape) => sort(numpy, 'int32', shape, OTHER_ROWS)),
      ...[10_000, 300_000, OTHER_ROWS].map((rows) => sort(numpy, 'float64', 'normal', rows)),
    ],
  },
  {
    id: 'P6',
    work: '`sortByKey` of 3 million int32; f64',
    cases: MAIN_TYPES.map((type) => sort(numpy, type, 'uniform', OTHER_ROWS, { byKey: true })),
  },
] satisfies Target[];
