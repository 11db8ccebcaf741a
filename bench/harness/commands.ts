// Command lines for each kind of side. Paths are relative to bench/.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { outputOf, ROOT } from './peers.ts';

export function source(file: string): string {
  return join(ROOT, 'bench', file);
}

/** A path in the git-ignored folder for built workers and generated data. */
export function cached(file: string): string {
  const path = source(join('.cache', file));
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

const built = new Set<string>();

function buildOnce(output: string, build: () => unknown): string {
  if (!built.has(output)) build();
  built.add(output);
  return output;
}

/** A TypeScript worker as JavaScript. It imports 'tsmpi' from dist/, as a user's program does. */
export function bundled(file: string): string {
  const outfile = cached(`${file}.mjs`);
  return buildOnce(outfile, () =>
    buildSync({
      entryPoints: [source(file)],
      outfile,
      bundle: true,
      packages: 'external',
      external: ['tsmpi'],
      format: 'esm',
      platform: 'node',
      sourcemap: true,
    }),
  );
}

/** A C worker as an executable. It may include "worker.h". */
export function compiled(file: string, compiler = 'cc', flags: string[] = []): string {
  const output = cached(`${file}${flags.join('')}.out`);
  const options = ['-O3', '-march=native', '-I', source('workers'), ...flags, '-lm'];
  return buildOnce(output, () => outputOf(compiler, source(file), '-o', output, ...options));
}

export function node(file: string): string[] {
  return [process.execPath, bundled(file)];
}

export function python(file: string): string[] {
  return ['python3', source(file)];
}

export function tsmpirun(ranks: number, ...args: string[]): string[] {
  return [process.execPath, join(ROOT, 'dist/launcher/main.js'), '-n', `${ranks}`, ...args];
}

/** Open MPI at its best on one host: shared memory, and ranks that yield when they outnumber the cores. */
export function mpirun(ranks: number, cores: number, ...args: string[]): string[] {
  const placement =
    ranks > cores ? '--oversubscribe --bind-to none --mca mpi_yield_when_idle 1' : '--bind-to core';
  const options = `--allow-run-as-root --mca pml ob1 --mca btl sm,self ${placement} -n ${ranks}`;
  return ['mpirun', ...options.split(' '), ...args];
}

/** The same over loopback TCP, which is the peer of our ZeroMQ lane. */
export function mpirunOverTcp(ranks: number, cores: number, ...args: string[]): string[] {
  return mpirun(ranks, cores, '--mca', 'btl_tcp_if_include', 'lo', ...args).map((word) =>
    word === 'sm,self' ? 'tcp,self' : word,
  );
}
