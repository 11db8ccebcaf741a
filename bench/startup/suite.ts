// What a job costs before and beside its work: start-up time, and an idle rank's processor time and memory.
import { bundled, compiled, mpirun, python, source, tsmpirun } from '../harness/commands.ts';
import { C_COMPILER, OPEN_MPI, pythonPackage } from '../harness/peers.ts';
import { wholeProcess, worker } from '../harness/programs.ts';
import type { Case, Program, Requirement, Target } from '../harness/target.ts';

const cores = 2;

function piProgram(name: string, command: (ranks: number) => string[], needs?: Requirement[]): Program {
  return wholeProcess({
    name,
    cores,
    needs,
    command: ({ ranks }) => command(Number(ranks)),
    check: (output) => Number(/3\.14\d+/.exec(output)?.[0]),
  });
}

const builtIn = piProgram('tsmpi', (ranks) => tsmpirun(ranks, 'pi'));
const typeScript = piProgram('tsmpi', (ranks) => tsmpirun(ranks, source('startup/pi.ts')));
const mpi4py = piProgram('mpi4py', (ranks) => mpirun(ranks, cores, ...python('startup/pi.py')), [
  OPEN_MPI,
  pythonPackage('mpi4py'),
  pythonPackage('numpy'),
]);
const openMpi = piProgram('Open MPI C', (ranks) => mpirun(ranks, cores, compiled('startup/pi.c', 'mpicc')), [
  OPEN_MPI,
  C_COMPILER,
]);

function pi(ours: Program, peer: Program, ranks: number): Case {
  const input = { ranks };
  return {
    name: `pi n=${ranks}`,
    ours: [ours, input],
    peer: [peer, input],
    expected: Math.PI,
    tolerance: 1e-9,
  };
}

const idle = worker({ name: 'tsmpi', cores, command: () => tsmpirun(2, bundled('startup/idle.ts')) });

function idleRank(figure: string): Case[] {
  return [{ name: `idle ${figure}`, ours: [idle, { figure }], expected: 'woken' }];
}

export default [
  { id: 'C8', work: '`tsmpirun -n 4 pi`, whole process', speedup: 2, cases: [pi(builtIn, mpi4py, 4)] },
  { id: 'C8', work: '`tsmpirun -n 4 pi`, whole process', cases: [pi(builtIn, openMpi, 4)] },
  { id: 'C9', work: 'Idle rank: processor', limit: 1, unit: '% of a core', cases: idleRank('processor') },
  { id: 'C9', work: 'Idle rank: resident memory', limit: 80, unit: 'MB', cases: idleRank('memory') },
  {
    id: 'B1',
    work: 'A `.ts` program with a kernel on 1 to 7 ranks, whole process',
    cases: [1, 3, 7].map((ranks) => pi(typeScript, mpi4py, ranks)),
  },
] satisfies Target[];
