import { bundled, python, tsmpirun } from '../harness/commands.ts';
import { pythonPackage } from '../harness/peers.ts';
import { wholeProcess, worker } from '../harness/programs.ts';
import type { Case, Input, Target } from '../harness/target.ts';
import { withData } from './data.ts';

type Library = 'scikit-learn' | 'faiss';

const cores = 2;
const iterations = 20;
const ours = withData(
  worker({ name: 'tsmpi', cores, command: () => tsmpirun(2, bundled('programs/kmeans.ts')) }),
);
const library = (name: Library) =>
  withData(
    worker({ name, cores, needs: [pythonPackage(name)], command: () => python('programs/kmeans.py') }),
  );
const PEERS = { 'scikit-learn': library('scikit-learn'), faiss: library('faiss') };

const SIZES = {
  plane: { shape: 'uniform', rows: 1 << 20, dims: 2, k: 20, each: true },
  narrow: { shape: 'clustered', rows: 1 << 18, dims: 16, k: 64, each: false },
  wide: { shape: 'clustered', rows: 1 << 16, dims: 64, k: 256, each: false },
};

function fit(peer: Library, type: string, size: Input): Case {
  const input = { ...size, type, iterations };
  return {
    name: `kmeans ${type} ${size.shape} ${size.rows}x${size.dims} k=${size.k}`,
    ours: [ours, input],
    peer: [PEERS[peer], { ...input, library: peer }],
    tolerance: 1e-9,
    peerTolerance: 1e-3,
  };
}

function target(id: string, work: string, peer: Library, size: Input, speedup: number): Target[] {
  const single = { id, work: `${work}, f32`, speedup, cases: [fit(peer, 'float32', size)] };
  // faiss has no f64.
  return peer === 'faiss'
    ? [single]
    : [single, { id, work: `${work}, f64`, cases: [fit(peer, 'float64', size)] }];
}

const check = (output: string): number => (JSON.parse(output) as { inertia: number }).inertia;
const ourProcess = wholeProcess({
  name: 'tsmpi',
  cores,
  check,
  command: ({ file, k }) =>
    tsmpirun(
      2,
      'kmeans',
      `${file}`,
      ...`-k ${k} --init first --max-iterations ${iterations} --json`.split(' '),
    ),
});
const pythonProcess = wholeProcess({
  name: 'loadtxt, scikit-learn',
  cores,
  needs: [pythonPackage('scikit-learn')],
  check,
  command: ({ file, k }) => [...python('programs/kmeans-file.py'), `${file}`, `${k}`, `${iterations}`],
});
const csv = { shape: 'clustered', type: 'csv', rows: 1_310_000, dims: 8, k: 16 };

export default [
  ...target('P1', 'k-means iteration, 1 Mi × 2, k = 20', 'scikit-learn', SIZES.plane, 3),
  ...target('P1', 'k-means iteration, 1 Mi × 2, k = 20', 'faiss', SIZES.plane, 3),
  ...target(
    'P2',
    'k-means, 20 iterations, 256 Ki × 16, k = 64, with compilation',
    'scikit-learn',
    SIZES.narrow,
    1.5,
  ),
  ...target(
    'P2',
    'k-means, 20 iterations, 64 Ki × 64, k = 256, with compilation',
    'scikit-learn',
    SIZES.wide,
    1,
  ),
  {
    id: 'P3',
    work: 'k-means from a 100 MB CSV, whole process',
    speedup: 1.5,
    cases: [
      {
        name: 'kmeans csv',
        ours: [withData(ourProcess), csv],
        peer: [withData(pythonProcess), csv],
        tolerance: 1e-6,
      },
    ],
  },
  {
    id: 'P7',
    work: 'k-means, 20 iterations, other shapes',
    mean: true,
    cases: [
      { shape: 'uniform', rows: 200_003, dims: 16, k: 64 },
      { shape: 'uniform', rows: 500_001, dims: 3, k: 100 },
      { shape: 'uniform', rows: 500_001, dims: 10, k: 8 },
      { shape: 'uniform', rows: 20_001, dims: 300, k: 10 },
    ].map((size) => fit('scikit-learn', 'float64', { ...size, each: false })),
  },
] satisfies Target[];
