// The first step of a job under PMI: every rank says where it is, or that it will never call init().
import { writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { nameRank } from '../verdict.ts';
import { Pmi } from './client.ts';

interface Presence {
  host: string;
  joins: boolean;
}

export class PmiRank {
  readonly pmi: Pmi;
  readonly rank = Number(process.env.PMI_RANK);
  readonly size = Number(process.env.PMI_SIZE);
  #answered = false;

  constructor(descriptor: number) {
    this.pmi = new Pmi(descriptor);
    process.on('exit', () => this.#leave(Number(process.exitCode ?? 0)));
  }

  /** Gives rank 0 every rank's host. All ranks then meet at a second barrier. */
  answer(joins: boolean): string[] {
    this.#answered = true;
    this.pmi.open();
    this.pmi.put(`rank${this.rank}`, { host: hostname(), joins } satisfies Presence);
    this.pmi.barrier();
    if (this.rank !== 0) return [];
    const all = Array.from({ length: this.size }, (_, rank) => this.pmi.get<Presence>(`rank${rank}`));
    const hosts = all.map(({ host }) => host);
    const [present, absent] = [true, false].map((wanted) => all.findIndex((entry) => entry.joins === wanted));
    if (present >= 0 && absent >= 0) {
      const cause = `${nameRank(absent, hosts)}, which exited without calling init()`;
      writeSync(2, `tsmpi: rank ${present} waits in init() for ${cause}\n`);
      this.pmi.abort(1);
      process.exit(1);
    }
    return hosts;
  }

  #leave(status: number): void {
    if (this.#answered) return;
    if (status) {
      this.pmi.open();
      return this.pmi.abort(status);
    }
    this.answer(false);
    this.pmi.barrier();
    this.pmi.finalize();
  }
}
