// PMI-1, the text protocol by which srun and MPICH's mpiexec let the processes of a job find each other.
import { fstatSync, readSync, writeSync } from 'node:fs';

/** A value holds 1024 characters. */
const PART_LENGTH = 1000;

export class Pmi {
  readonly descriptor: number;
  #space: string | undefined;

  constructor(descriptor: number) {
    this.descriptor = descriptor;
  }

  /** A child of a rank may inherit the variable without the descriptor. */
  static isConnected(descriptor: number): boolean {
    try {
      return fstatSync(descriptor).isSocket();
    } catch {
      return false;
    }
  }

  open(): void {
    this.#request('cmd=init pmi_version=1 pmi_subversion=1');
    this.#space = this.#request('cmd=get_my_kvsname').kvsname;
  }

  /** Others can read it after the next barrier. */
  put(key: string, value: unknown): void {
    const text = `${Buffer.from(JSON.stringify(value)).toString('base64url')}.`;
    for (let part = 0; part * PART_LENGTH < text.length; part++) {
      const piece = text.slice(part * PART_LENGTH, (part + 1) * PART_LENGTH);
      this.#request(`cmd=put kvsname=${this.#space} key=${key}-${part} value=${piece}`);
    }
  }

  get<T>(key: string): T {
    let text = '';
    for (let part = 0; !text.endsWith('.'); part++) {
      text += this.#request(`cmd=get kvsname=${this.#space} key=${key}-${part}`).value;
    }
    return JSON.parse(Buffer.from(text.slice(0, -1), 'base64url').toString()) as T;
  }

  barrier(): void {
    this.#request('cmd=barrier_in');
  }

  finalize(): void {
    this.#request('cmd=finalize');
  }

  /** Has the launcher end every process of the job. */
  abort(status: number): void {
    writeSync(this.descriptor, `cmd=abort exitcode=${status}\n`);
  }

  #request(command: string): Record<string, string> {
    writeSync(this.descriptor, `${command}\n`);
    const buffer = Buffer.alloc(4096);
    let line = '';
    while (!line.endsWith('\n')) {
      const length = readSync(this.descriptor, buffer);
      if (!length) throw new Error('the launcher closed its PMI connection');
      line += buffer.toString('latin1', 0, length);
    }
    const fields = line
      .trim()
      .split(' ')
      .map((field) => field.split('=') as [string, string]);
    const reply = Object.fromEntries(fields);
    if (Number(reply.rc ?? 0) !== 0) throw new Error(`PMI refused ${command.split(' ')[0]}: ${line.trim()}`);
    return reply;
  }
}
