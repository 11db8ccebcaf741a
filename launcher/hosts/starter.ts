// Starts agents on other hosts. The command is always the same: the job itself travels by ZeroMQ, past any shell.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { distPath } from '../../rank/control/dist.ts';
import { log } from '../../system/log.ts';
import type { Invitation } from '../messages.ts';
import type { ListedHost } from './host-list.ts';
import { srunCommand } from './slurm.ts';

/** Takes Node and tsmpi from where the launcher has them, or else from the host's PATH. */
const FIND_AGENT = [
  'node=$1 main=$2',
  '[ -x "$node" ] || node=$(command -v node) || { echo "Node was not found at $1 or on PATH" >&2; exit 127; }',
  '[ -f "$main" ] || main=$(command -v tsmpirun) || { echo "tsmpi was not found at $2 or on PATH" >&2; exit 127; }',
  'exec "$node" "$main" --join -',
].join('; ');

const SSH_OPTIONS = ['-T', '-oBatchMode=yes', '-oConnectTimeout=10', '-oServerAliveInterval=3'];
const EXIT_LIMIT_MS = 1500;

function agentCommand(): string[] {
  return ['/bin/sh', '-c', FIND_AGENT, 'sh', process.execPath, distPath('launcher/main.js')];
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

export class Starter {
  readonly hosts: string[];
  /** Gives the last things that the command said. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcessWithoutNullStreams;

  static overSsh({ host, user }: ListedHost, ssh: string, invitation: Invitation): Starter {
    const login = user ? `${user}@${host}` : host;
    const command = [...ssh.trim().split(/\s+/), ...SSH_OPTIONS, login, agentCommand().map(quoted).join(' ')];
    return new Starter([host], command, { ...invitation, host });
  }

  static bySrun(hosts: string[], invitation: Invitation): Starter {
    return new Starter(hosts, srunCommand(hosts, agentCommand()), invitation);
  }

  private constructor(hosts: string[], [file, ...args]: string[], invitation: Invitation) {
    this.hosts = hosts;
    log('debug', { file, args }, 'starting agents');
    // In a session of its own, it does not get the terminal's Ctrl-C, which the ranks should get instead.
    const child = (this.#child = spawn(file, args, { detached: true }));
    let said = '';
    child.stdout.resume();
    child.stderr.setEncoding('utf8').on('data', (text: string) => (said = (said + text).slice(-2000)));
    child.on('error', ({ message }) => (said += message));
    // The pipe stays open: when it closes, however the launcher ended, the agent ends too.
    child.stdin.on('error', () => {}).write(`${JSON.stringify(invitation)}\n`);
    this.ended = new Promise((resolve) => {
      child.on('close', (code) => resolve(said.trim() || `${file} exited with status ${code}`));
    });
  }

  async close(): Promise<void> {
    this.#child.stdin.end();
    await Promise.race([this.ended, sleep(EXIT_LIMIT_MS)]);
    this.#child.kill('SIGKILL');
  }
}
