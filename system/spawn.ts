// Starts processes in two ways that Node cannot. They get real pipes: on Node's sockets, opening /dev/stdout
// fails. And each gets a process group without a new session: Linux schedules sessions apart, so that ranks
// in different ones could not yield a core to each other.
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { cFunction, lastError } from './libc.ts';

export interface Ending {
  /** 128 + N after signal N. */
  status: number;
  signal?: NodeJS.Signals;
}

type Call = (...args: unknown[]) => number;

const pipe2 = cFunction<Call>('int pipe2(int *, int)');
const waitpid = cFunction<Call>('int waitpid(int, int *, int)');
const posixSpawn = cFunction<Call>(
  'int posix_spawn(int *, const char *, void *, void *, const char **, const char **)',
);
const initActions = cFunction<Call>('int posix_spawn_file_actions_init(void *)');
const addDup2 = cFunction<Call>('int posix_spawn_file_actions_adddup2(void *, int, int)');
const addChdir = cFunction<Call>('int posix_spawn_file_actions_addchdir_np(void *, const char *)');
const destroyActions = cFunction<Call>('int posix_spawn_file_actions_destroy(void *)');
const initAttributes = cFunction<Call>('int posix_spawnattr_init(void *)');
const setFlags = cFunction<Call>('int posix_spawnattr_setflags(void *, short)');
const setDefaultSignals = cFunction<Call>('int posix_spawnattr_setsigdefault(void *, void *)');
const fillSignals = cFunction<Call>('int sigfillset(void *)');

const O_CLOEXEC = 0x80000;
const WNOHANG = 1;
const SET_GROUP_AND_SIGNALS = 2 | 4 | 8;
/** More than any of libc's opaque structures takes. */
const STRUCT_BYTES = 1024;

const running = new Map<number, (ending: Ending) => void>();

function collectEndings(): void {
  const status = new Int32Array(1);
  for (const [pid, onEnd] of running) {
    if (waitpid()(pid, status, WNOHANG) !== pid) continue;
    running.delete(pid);
    const number = status[0] & 0x7f;
    const name = Object.entries(constants.signals).find(([, value]) => value === number)?.[0];
    onEnd(number ? { status: 128 + number, signal: name as NodeJS.Signals } : { status: status[0] >> 8 });
  }
}

export function createPipe(): { readEnd: number; writeEnd: number } {
  const ends = new Int32Array(2);
  if (pipe2()(ends, O_CLOEXEC) < 0) throw lastError('pipe2');
  return { readEnd: ends[0], writeEnd: ends[1] };
}

/** Gives the process's id, which is also its group's. `stdio` holds its first three descriptors. */
export function spawnInGroup(
  command: string[],
  { cwd, env, stdio }: { cwd: string; env: NodeJS.ProcessEnv; stdio: number[] },
  onEnd: (ending: Ending) => void,
): number {
  if (!process.listeners('SIGCHLD').includes(collectEndings)) process.on('SIGCHLD', collectEndings);
  const [actions, attributes, signals] = [0, 1, 2].map(() => Buffer.alloc(STRUCT_BYTES));
  initActions()(actions);
  for (const [target, descriptor] of stdio.entries()) addDup2()(actions, descriptor, target);
  addChdir()(actions, cwd);
  initAttributes()(attributes);
  setFlags()(attributes, SET_GROUP_AND_SIGNALS);
  fillSignals()(signals);
  setDefaultSignals()(attributes, signals);

  const variables = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${value}`,
  );
  const pid = new Int32Array(1);
  const errno = posixSpawn()(pid, command[0], actions, attributes, [...command, null], [...variables, null]);
  destroyActions()(actions);
  if (errno) throw Object.assign(new Error('posix_spawn failed'), { code: getSystemErrorName(-errno) });
  running.set(pid[0], onEnd);
  return pid[0];
}
