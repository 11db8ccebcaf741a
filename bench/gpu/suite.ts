// Kernels on one GPU, with their data on the device.
import { bundled, cached, node, python, source, tsmpirun } from '../harness/commands.ts';
import { outputOf, pythonPackage, tool } from '../harness/peers.ts';
import { worker } from '../harness/programs.ts';
import type { Case, Program, Requirement, Target } from '../harness/target.ts';
import { withData } from '../programs/data.ts';

const GPU: Requirement = {
  name: 'GPU',
  version: () =>
    outputOf('nvidia-smi', '--id=0', '--query-gpu=name,driver_version', '--format=csv,noheader').replace(
      ', ',
      ' with driver ',
    ),
};

const ours = worker({ name: 'tsmpi', needs: [GPU], command: () => node('gpu/kernels.ts') });
const ourKmeans = worker({
  name: 'tsmpi',
  needs: [GPU],
  command: () => tsmpirun(1, '--device', 'cuda', bundled('programs/kmeans.ts')),
});
const needs = [GPU, pythonPackage('torch')];
const pyTorch = worker({ name: 'PyTorch', needs, command: () => python('gpu/pytorch.py') });
const pyTorchWithData = withData(pyTorch);

let built: string | undefined;

function buildPeer(): string {
  const output = cached('gpu/kernels.out');
  outputOf('nvcc', '-O3', '-arch=native', '-I', source('workers'), source('gpu/kernels.cu'), '-o', output);
  return output;
}

const cudaC = worker({
  name: 'CUDA C',
  needs: [GPU, tool('nvcc')],
  command: () => [(built ??= buildPeer())],
});

function same(peer: Program, work: string, size: number, rest: Partial<Case>): Case {
  return { name: `${work} ${size}`, ours: [ours, { work, size }], peer: [peer, { work, size }], ...rest };
}

function sum(peer: Program, work: string, length: number): Case {
  return same(peer, work, length, { expected: (length / 16) * 1.2, tolerance: 1e-5 });
}

/** How many times its size on the CPU each kernel has, so that it fills the card and overflows its cache. */
const SCALES = {
  saxpy: 32,
  centroid: 16,
  stencil: 36,
  mandelbrot: 64,
  nbody: 1024,
  matmul: 64,
  blackScholes: 64,
  hashing: 32,
  histogram: 4,
  sparse: 16,
};

const points = {
  work: 'kmeans',
  shape: 'uniform',
  type: 'float32',
  rows: 2 ** 24,
  dims: 2,
  k: 20,
  iterations: 20,
  each: true,
};

export default [
  {
    id: 'G1',
    work: 'GPU: sum of 256 Mi f32',
    speedup: 1 / 1.05,
    cases: [sum(pyTorch, 'queue.reduce', 2 ** 28)],
  },
  {
    id: 'G2',
    work: 'GPU: pi, 10⁸ steps, f64, against `torch.compile`',
    speedup: 1.2,
    cases: [same(pyTorch, 'pi', 1e8, { expected: Math.PI, tolerance: 1e-12 })],
  },
  {
    id: 'G3',
    work: 'GPU: k-means iteration, 16 Mi × 2, k = 20',
    speedup: 10,
    cases: [
      {
        name: 'kmeans',
        ours: [withData(ourKmeans), points],
        peer: [pyTorchWithData, points],
        tolerance: 1e-9,
        peerTolerance: 1e-2,
      },
    ],
  },
  {
    id: 'G4',
    work: 'GPU: five sums of 16 Mi f32 and ten common kernels, f32',
    speedup: 1 / 1.25,
    mean: true,
    cases: [
      ...['tiled 1', 'tiled 2', 'tiled 3', 'tiled 4', 'cascade'].map((work) => sum(cudaC, work, 2 ** 24)),
      ...Object.entries(SCALES).map(([work, scale]) => same(cudaC, work, scale, { peerTolerance: 1e-3 })),
    ],
  },
] satisfies Target[];
