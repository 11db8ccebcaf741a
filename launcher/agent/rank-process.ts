// Starts one rank, in a process group of its own so that its children can be ended with it.
import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { whyNoLibc } from '../../system/libc.ts';
import { createPipe } from '../../system/pipe.ts';
import type { Command } from './command.ts';

export interface RankProcess {
  child: ChildProcess;
  stdin: Writable | null;
  stdout: Readable;
  stderr: Readable;
}

export function startRank(
  { file, args, folder }: Command,
  env: NodeJS.ProcessEnv,
  input: 'pipe' | 'inherit' | 'ignore',
): RankProcess {
  const options = { cwd: folder, env, detached: true };
  if (whyNoLibc()) {
    const child = spawn(file, args, { ...options, stdio: [input, 'pipe', 'pipe'] });
    return { child, stdin: child.stdin, stdout: child.stdout!, stderr: child.stderr! };
  }
  const [stdin, stdout, stderr] = [input === 'pipe' ? createPipe() : undefined, createPipe(), createPipe()];
  const stdio = [stdin?.readEnd ?? input, stdout.writeEnd, stderr.writeEnd];
  const child = spawn(file, args, { ...options, stdio });
  for (const end of stdio) if (typeof end === 'number') closeSync(end);
  return {
    child,
    stdin: stdin ? new Socket({ fd: stdin.writeEnd, readable: false }) : null,
    stdout: new Socket({ fd: stdout.readEnd, writable: false }),
    stderr: new Socket({ fd: stderr.readEnd, writable: false }),
  };
}
