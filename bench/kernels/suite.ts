// Kernels on one core.
import { compiled, node, python } from '../harness/commands.ts';
import { C_COMPILER, npmPackage, pythonPackage } from '../harness/peers.ts';
import { worker } from '../harness/programs.ts';
import type { Case, Program, Requirement, Target } from '../harness/target.ts';
import { COMMON } from './common.ts';
import { WORKLOADS } from './workloads.ts';

function side(name: string, command: () => string[], needs: Requirement[] = [], fresh = false): Program {
  return worker({ name, cores: 1, command, needs, fresh });
}

const inPython = (name: string, needs: string): Program =>
  side(name, () => python('kernels/sums.py'), [pythonPackage(needs)]);

const sums = side('tsmpi', () => node('kernels/sums.ts'));
const users = side('tsmpi', () => node('kernels/users.ts'));
const firstUse = side('tsmpi', () => node('kernels/users.ts'), [], true);
const javaScript = side('JavaScript', () => node('kernels/users.ts'));
const gpuJs = side('gpu.js', () => node('kernels/gpujs.ts'), [npmPackage('gpu.js')]);
const c = side('C', () => [compiled('kernels/pi.c')], [C_COMPILER]);
const [numba, numpy, pocl] = [
  inPython('Numba', 'numba'),
  inPython('NumPy', 'numpy'),
  inPython('PoCL', 'pyopencl'),
];

function pi(peer: Program): Case[] {
  const input = { work: 'pi', length: 1e8 };
  return [{ name: 'pi', ours: [sums, input], peer: [peer, input], expected: Math.PI, tolerance: 1e-10 }];
}

function sum(work: string, peer?: Program, length = 2 ** 24, ordinary = false): Case {
  return {
    name: `${work} ${length} ${ordinary ? 'ordinary' : 'alloc'}`,
    ours: [sums, { work, length, ordinary }],
    peer: peer && [peer, { work, length }],
    expected: (length / 16) * 1.2,
    tolerance: work === 'sum' ? 1e-6 : 1e-5,
    peerTolerance: 1e-5,
  };
}

/** The type of the data, and the kernel's precision. */
type Mode = [data: string, precision: string];
const SINGLE: Mode[] = [['f32', 'f32']];
const EVERY_MODE: Mode[] = [...SINGLE, ['f32', 'f64'], ['f64', 'f64']];

function usersKernels(names: string[], modes: Mode[], inHeap: boolean, peer = javaScript): Case[] {
  return names.flatMap((name) =>
    modes.map(([data, precision]): Case => ({
      name: `${name} data=${data} precision=${precision} ${inHeap ? 'alloc' : 'ordinary'}`,
      ours: [users, { name, data, precision, inHeap }],
      peer: [peer, { name, data }],
      tolerance: precision === 'f32' ? 1e-3 : 1e-9,
    })),
  );
}

function compile(name: string): Case {
  return {
    name: `compile ${name}`,
    ours: [firstUse, { name, data: 'f32', precision: 'f32', compile: true }],
  };
}

const common = Object.keys(COMMON);
const others = Object.keys(WORKLOADS).filter((name) => !common.includes(name));
// gpu.js has neither scatters nor 32-bit integer products.
const inGpuJs = common.filter((name) => name !== 'histogram' && name !== 'hashing');
const TEN = 'Ten common kernels';
const MORE = `${others.length} other kernels`;

export default [
  { id: 'K1', work: 'pi, 10⁸ steps, f64, first call included', speedup: 1.5, cases: pi(c) },
  { id: 'K1', work: 'pi, 10⁸ steps, f64, first call included', speedup: 1 / 1.35, cases: pi(numba) },
  { id: 'K2', work: 'Sum of 16 Mi f32 in an `alloc` array', speedup: 1, cases: [sum('sum', numpy)] },
  { id: 'K2', work: 'Sum of 16 Mi f32 in an ordinary array', cases: [sum('sum', numpy, 2 ** 24, true)] },
  {
    id: 'K3',
    work: 'Four tiled sums of 16 Mi f32',
    speedup: 3,
    cases: [1, 2, 3, 4].map((number) => sum(`tiled ${number}`, pocl)),
  },
  { id: 'K3', work: 'The cascade sum', speedup: 1, cases: [sum('cascade', pocl)] },
  { id: 'K4', work: `${TEN}, either precision`, speedup: 1, cases: usersKernels(common, EVERY_MODE, true) },
  { id: 'K4', work: `${TEN}, f32`, speedup: 3, mean: true, cases: usersKernels(common, SINGLE, true) },
  {
    id: 'K4',
    work: 'The eight of them that gpu.js can express, f32',
    speedup: 4,
    mean: true,
    cases: usersKernels(inGpuJs, SINGLE, true, gpuJs),
  },
  { id: 'K4', work: `${TEN} on ordinary arrays`, mean: true, cases: usersKernels(common, EVERY_MODE, false) },
  {
    id: 'K5',
    work: 'Warm launch of a tiny kernel',
    limit: 2e-6,
    cases: [false, true].map((ordinary) => sum('sum', undefined, 16, ordinary)),
  },
  { id: 'K5', work: 'First compile in a process, of a tiny kernel', limit: 30e-3, cases: [compile('saxpy')] },
  { id: 'K5', work: 'First compile in a process, of each common kernel', cases: common.map(compile) },
  { id: 'K6', work: `${MORE}, either precision`, mean: true, cases: usersKernels(others, EVERY_MODE, true) },
  {
    id: 'K6',
    work: `${MORE} on ordinary arrays`,
    mean: true,
    cases: usersKernels(others, EVERY_MODE, false),
  },
] satisfies Target[];
