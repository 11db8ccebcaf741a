// Where the peers are installed, and which versions they have.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import type { Requirement } from './target.ts';

export const ROOT = resolve(import.meta.dirname, '../..');
export const PEERS = resolve(process.env.TSMPI_PEERS ?? join(ROOT, 'bench/.peers'));

/** The environment of every timed command, ours and the peers' alike. */
export const ENVIRONMENT: NodeJS.ProcessEnv = {
  ...process.env,
  PATH: join(PEERS, 'bin') + delimiter + process.env.PATH,
  NODE_PATH: join(PEERS, 'npm/node_modules'),
  PYTHONPATH: join(ROOT, 'bench/workers'),
  PYTHONPYCACHEPREFIX: join(ROOT, 'bench/.cache/python'),
  OCL_ICD_VENDORS: join(PEERS, 'etc/OpenCL/vendors'),
  OMPI_CC: 'cc',
  // The first two keep OpenBLAS from choosing its best code, and the third slows Node's start.
  OPENBLAS_CORETYPE: undefined,
  OPENBLAS_L2_SIZE: undefined,
  NODE_EXTRA_CA_CERTS: undefined,
};

/** The standard output of a short command that is not timed. */
export function outputOf(command: string, ...args: string[]): string {
  return execFileSync(command, args, { env: ENVIRONMENT, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** A program whose `--version` prints its version. */
export function tool(name: string, command = name): Requirement {
  return { name, version: () => /\d+(\.\d+)+/.exec(outputOf(command, '--version'))![0] };
}

/** A Python package, by the name of its distribution. */
export function pythonPackage(name: string): Requirement {
  const script = 'import sys, importlib.metadata as m; print(m.version(sys.argv[1]))';
  return { name, version: () => outputOf('python3', '-c', script, name) };
}

/** An npm package among the peers. A worker loads it with `require`, which honours NODE_PATH. */
export function npmPackage(name: string): Requirement {
  const path = join(ENVIRONMENT.NODE_PATH!, name, 'package.json');
  return { name, version: () => (JSON.parse(readFileSync(path, 'utf8')) as { version: string }).version };
}

export const C_COMPILER = tool('cc');
export const OPEN_MPI = tool('Open MPI', 'ompi_info');

const versions = new Map<string, string | undefined>();

/** `undefined` when it is missing. */
export function versionOf(requirement: Requirement): string | undefined {
  if (!versions.has(requirement.name)) {
    try {
      versions.set(requirement.name, requirement.version());
    } catch {
      versions.set(requirement.name, undefined);
    }
  }
  return versions.get(requirement.name);
}

/** The versions of all that has been asked for and found. */
export function versionsFound(): Record<string, string> {
  return Object.fromEntries([...versions].filter((entry): entry is [string, string] => !!entry[1]));
}
