// The one place that knows every rank's state: it completes `share`, and decides when the job is over.
import type { Announcement, RankNews } from './protocol.ts';
import {
  describeCalls,
  describeState,
  judgeRest,
  nameRank,
  nameRanks,
  type Failure,
  type RankState,
} from './verdict.ts';

/** How long everything may be still before the missing messages of a rank that exited count as lost. */
const LAST_MESSAGES_MS = 4000;

export interface Outcomes {
  announce(announcement: Announcement): void;
  fail(failure: Failure): void;
}

export class Coordinator {
  readonly #hosts: readonly string[];
  readonly #outcomes: Outcomes;
  readonly #states: RankState[];
  /** What running ranks answered when asked what they were doing. */
  readonly #doing = new Map<number, string>();
  #lastMessages: NodeJS.Timeout | undefined;
  #released = false;

  constructor(hosts: readonly string[], outcomes: Outcomes) {
    this.#hosts = hosts;
    this.#outcomes = outcomes;
    this.#states = hosts.map(() => ({ is: 'running' }));
  }

  hear(rank: number, news: RankNews): void {
    switch (news.kind) {
      case 'share':
        return this.#change(rank, { is: 'sharing', value: news.value });
      case 'idle':
        return this.#change(rank, { is: 'idle', report: news.report, exitCode: news.exitCode });
      case 'busy':
        return this.#change(rank, { is: 'running' });
      case 'exit':
        return this.#change(rank, { is: 'exiting', report: news.report });
      case 'doing':
        this.#doing.set(
          rank,
          news.calls.length ? `waits ${describeCalls(news.calls)}` : 'is in no tsmpi call',
        );
        return;
      case 'fail':
        return this.#outcomes.fail({
          status: news.status,
          message: `${nameRank(rank, this.#hosts)}: ${news.message}`,
        });
    }
  }

  /** The rank's process has exited with status 0. */
  gone(rank: number): void {
    this.#change(rank, { is: 'gone' });
  }

  /** A line for each rank. */
  describe(): string[] {
    return this.#states.map((state, rank) => {
      const doing = state.is === 'running' ? this.#doing.get(rank) : undefined;
      return `  ${nameRank(rank, this.#hosts)} ${doing ?? describeState(state)}`;
    });
  }

  #change(rank: number, state: RankState): void {
    // A rank's last words come by another connection, and may overtake its earlier ones.
    if (this.#released || isLeaving(this.#states[rank])) return;
    this.#states[rank] = state;
    clearTimeout(this.#lastMessages);
    if (this.#states.some(({ is }) => is === 'sharing')) this.#advanceShare();
    else if (!this.#states.some(({ is }) => is === 'running')) this.#awaitRest();
  }

  #ranksWhere(test: (state: RankState) => boolean): number[] {
    return [...this.#states.keys()].filter((rank) => test(this.#states[rank]));
  }

  #advanceShare(): void {
    const absent = this.#ranksWhere(isLeaving);
    const values = this.#states.flatMap((state) => (state.is === 'sharing' ? [state.value] : []));
    if (absent.length) {
      const waiting = this.#ranksWhere(({ is }) => is === 'sharing');
      const wait = `${nameRanks(waiting)} ${waiting.length > 1 ? 'wait' : 'waits'} in init()`;
      const message = `${wait} for ${nameRank(absent[0], this.#hosts)}, which exited without calling init()`;
      this.#outcomes.fail({ status: 1, message });
    } else if (values.length === this.#states.length) {
      this.#states.fill({ is: 'running' });
      this.#outcomes.announce({ kind: 'shared', values });
    }
  }

  /** Every rank's last word is that it cannot go on. That holds once no message is on its way. */
  #awaitRest(): void {
    let lastMessagesDue = false;
    for (const [from, sender] of this.#states.entries()) {
      for (const [to, receiver] of this.#states.entries()) {
        if (receiver.is !== 'idle') continue;
        if ('report' in sender && sender.report.sent[to] === receiver.report.received[from]) continue;
        if (!isLeaving(sender)) return;
        lastMessagesDue = true;
      }
    }
    if (lastMessagesDue) this.#lastMessages = setTimeout(() => this.#conclude(), LAST_MESSAGES_MS);
    else this.#conclude();
  }

  #conclude(): void {
    const failure = judgeRest(this.#states, this.#hosts);
    if (failure) return this.#outcomes.fail(failure);
    this.#released = true;
    this.#outcomes.announce({ kind: 'release' });
  }
}

function isLeaving({ is }: RankState): boolean {
  return is === 'exiting' || is === 'gone';
}
