// Prints the ranks' output and the launcher's own messages, with tags and to files as asked.
import { fstatSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isatty } from 'node:tty';
import { LaunchError, Status } from './errors.ts';
import type { StreamName } from './messages.ts';
import type { Flags } from './options/table.ts';

const NEWLINE = 10;

/** A stream or a file, which remembers whose unfinished line it ends with. */
interface Destination {
  write(bytes: Buffer, done: () => void): void;
  isTerminal: boolean;
  unfinishedBy?: string;
}

function standardStream(name: StreamName, onError: (error: Error) => void): Destination {
  let stream: NodeJS.WriteStream | undefined;
  return {
    write: (bytes, done) => (stream ??= process[name].on('error', onError)).write(bytes, () => done()),
    isTerminal: isatty(name === 'stdout' ? 1 : 2),
  };
}

export function cannotWrite({ message }: Error): LaunchError {
  return new LaunchError(Status.failed, `cannot write the output: ${message}`);
}

function create(path: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, 'w');
  } catch (error) {
    throw cannotWrite(error as Error);
  }
}

function file(path: string, onError: (error: Error) => void): Destination {
  const descriptor = create(path);
  const write = (bytes: Buffer, done: () => void) => {
    try {
      writeFileSync(descriptor, bytes);
    } catch (error) {
      onError(error as Error);
    }
    done();
  };
  return { write, isTerminal: false };
}

/** Such as "Sat Jan  2 17:55:12 2027", as Open MPI writes it. */
function timestamp(): string {
  const [weekday, month, day, year, time] = new Date().toString().split(' ');
  return `${weekday} ${month} ${day.replace(/^0/, ' ')} ${time} ${year}`;
}

export class Output {
  onError: (error: NodeJS.ErrnoException) => void = () => {};
  readonly #flags: Flags;
  readonly #standard: Record<StreamName, Destination>;
  #routes: Record<StreamName, Destination[]>[] = [];
  #unwritten = 0;
  #onDrained = () => {};

  constructor(flags: Flags) {
    this.#flags = flags;
    const [out, err] = [fstatSync(1), fstatSync(2)];
    const stdout = standardStream('stdout', (error) => this.onError(error));
    // Two queues into one pipe would cut each other's lines.
    const joined = out.dev === err.dev && out.ino === err.ino && out.ino !== 0;
    this.#standard = {
      stdout,
      stderr: joined ? stdout : standardStream('stderr', (error) => this.onError(error)),
    };
  }

  /** Opens every file now, so that a bad path stops the job before it starts. */
  route(hosts: readonly string[]): void {
    const files = new Map<string, Destination>();
    const open = (name: string) => {
      const path = resolve(name);
      if (!files.has(path))
        files.set(
          path,
          file(path, (error) => this.onError(error)),
        );
      return files.get(path)!;
    };
    const folder = this.#flags['output-filename'];
    this.#routes = hosts.map((host, rank) => {
      const route = (stream: StreamName, pattern: string | undefined) => [
        pattern
          ? open(pattern.replace(/%[rh]/g, (key) => (key === '%r' ? String(rank) : host)))
          : this.#standard[stream],
        ...(folder ? [open(join(folder, '1', `rank.${rank}`, stream))] : []),
      ];
      return {
        stdout: route('stdout', this.#flags['outfile-pattern']),
        stderr: route('stderr', this.#flags['errfile-pattern']),
      };
    });
  }

  print(rank: number, stream: StreamName, bytes: Buffer, done: () => void): void {
    const tag = this.#tag(rank, stream);
    for (const [index, destination] of this.#routes[rank][stream].entries()) {
      this.#write(destination, `${rank} ${stream}`, tag, bytes, index === 0 ? done : undefined);
    }
  }

  notice(message: string): void {
    this.#write(this.#standard.stderr, 'launcher', 'tsmpirun: ', Buffer.from(`${message}\n`));
  }

  drained(): Promise<void> {
    return new Promise((done) => (this.#unwritten ? (this.#onDrained = done) : done()));
  }

  #tag(rank: number, stream: StreamName): string {
    const { 'tag-output': tagged, 'timestamp-output': timed, 'prepend-rank': ranked } = this.#flags;
    const openMpi = `${timed ? timestamp() : ''}${tagged ? `[1,${rank}]` : ''}`;
    return `${openMpi && `${openMpi}<${stream}>:`}${ranked ? `[${rank}] ` : ''}`;
  }

  #write(destination: Destination, writer: string, tag: string, bytes: Buffer, done = () => {}): void {
    const { unfinishedBy, isTerminal } = destination;
    destination.unfinishedBy = bytes.at(-1) === NEWLINE ? undefined : writer;
    // Untagged output to a file or a pipe may be data, to which nothing is added.
    const lineBreak = unfinishedBy && unfinishedBy !== writer && tag ? '\n' : '';
    if (tag) {
      const text = bytes.toString('latin1');
      const lines = writer === 'launcher' ? text : text.replace(/\n(?!$)/g, `\n${tag}`);
      bytes = Buffer.from(`${lineBreak}${unfinishedBy === writer ? '' : tag}${lines}`, 'latin1');
    } else if (isTerminal && unfinishedBy && unfinishedBy.split(' ')[0] !== writer.split(' ')[0]) {
      bytes = Buffer.concat([Buffer.from('\n'), bytes]);
    }
    this.#unwritten++;
    destination.write(bytes, () => {
      done();
      if (--this.#unwritten === 0) this.#onDrained();
    });
  }
}
