// Starts one rank, in a process group of its own so that its children can be ended with it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { whyNoLibc } from '../../system/libc.ts';
import { createPipe, spawnInGroup, type Ending } from '../../system/spawn.ts';
import { statusOfSignal } from '../errors.ts';
import type { Command } from './command.ts';

export interface RankProcess {
  /** Absent when the process could not start. `ended` then rejects with the system's error. */
  pid: number | undefined;
  ended: Promise<Ending>;
  stdin: Writable | null;
  stdout: Readable;
  stderr: Readable;
}

type Input = 'pipe' | 'inherit' | 'ignore';

function startByNode({ file, args, folder }: Command, env: NodeJS.ProcessEnv, input: Input): RankProcess {
  const child = spawn(file, args, { cwd: folder, env, detached: true, stdio: [input, 'pipe', 'pipe'] });
  const ended = once(child, 'exit').then(([code, signal]) =>
    signal ? { status: statusOfSignal(signal), signal } : { status: code },
  );
  return { pid: child.pid, ended, stdin: child.stdin, stdout: child.stdout!, stderr: child.stderr! };
}

function startByLibc({ file, args, folder }: Command, env: NodeJS.ProcessEnv, input: Input): RankProcess {
  const [stdin, stdout, stderr] = [input === 'pipe' ? createPipe() : undefined, createPipe(), createPipe()];
  const inputEnd = stdin?.readEnd ?? (input === 'inherit' ? 0 : openSync('/dev/null', 'r'));
  const stdio = [inputEnd, stdout.writeEnd, stderr.writeEnd];
  let pid: number | undefined;
  const ended = new Promise<Ending>((onEnd) => {
    pid = spawnInGroup([file, ...args], { cwd: folder, env, stdio }, onEnd);
  });
  for (const end of stdio) if (end !== 0) closeSync(end);
  return {
    pid,
    ended,
    stdin: stdin ? new Socket({ fd: stdin.writeEnd, readable: false }) : null,
    stdout: new Socket({ fd: stdout.readEnd, writable: false }),
    stderr: new Socket({ fd: stderr.readEnd, writable: false }),
  };
}

export function startRank(command: Command, env: NodeJS.ProcessEnv, input: Input): RankProcess {
  return (whyNoLibc() ? startByNode : startByLibc)(command, env, input);
}
