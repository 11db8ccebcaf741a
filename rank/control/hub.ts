// The socket that ranks connect to. It passes their news on, and answers those who wait.
import type { Router } from 'zeromq';
import { zeromq } from '../../system/zeromq.ts';
import {
  CONTROL_SOCKET,
  decode,
  encode,
  type Announcement,
  type Answer,
  type RankMessage,
  type RankNews,
  type Welcome,
} from './protocol.ts';

export class Hub {
  readonly #socket: Router;
  readonly #welcome: Welcome;
  readonly #hear: (rank: number, news: RankNews) => void;
  readonly #joined = new Set<number>();
  /** The connection on which each waiting rank expects its answer. */
  readonly #waiting = new Map<number, Buffer>();
  #released = false;

  constructor(welcome: Welcome, hear: (rank: number, news: RankNews) => void, socketOptions = {}) {
    this.#socket = new (zeromq().Router)({ ...CONTROL_SOCKET, backlog: 4096, ...socketOptions });
    this.#welcome = welcome;
    this.#hear = hear;
  }

  /** Starts serving, and returns the endpoint with any wildcard port filled in. */
  bind(endpoint: string): string {
    this.#socket.bindSync(endpoint);
    const bound = this.#socket.lastEndpoint!;
    void this.#serve();
    return bound;
  }

  announce(announcement: Announcement): void {
    this.#released ||= announcement.kind === 'release';
    const frame = encode(announcement);
    for (const connection of this.#waiting.values()) void this.#socket.send([connection, frame]);
    this.#waiting.clear();
  }

  async #serve(): Promise<void> {
    for await (const [connection, frame] of this.#socket) {
      const [rank, message] = decode<[number, RankMessage]>(frame);
      const answer = this.#handle(rank, message, connection);
      if (answer) void this.#socket.send([connection, encode(answer)]);
    }
  }

  #handle(rank: number, message: RankMessage, connection: Buffer): Answer | undefined {
    switch (message.kind) {
      case 'join':
        if (this.#joined.has(rank)) return { kind: 'taken' };
        this.#joined.add(rank);
        return { kind: 'welcome', ...this.#welcome };
      case 'busy':
        this.#hear(rank, message);
        return this.#waiting.get(rank)?.equals(connection) && this.#waiting.delete(rank)
          ? { kind: 'resume' }
          : undefined;
      case 'fail':
        this.#hear(rank, message);
        return { kind: 'noted' };
      case 'observed':
        this.#hear(rank, message);
        return message.isLast ? { kind: 'noted' } : undefined;
      case 'doing':
        this.#hear(rank, message);
        return undefined;
      default:
        if (this.#released) return { kind: 'release' };
        this.#waiting.set(rank, connection);
        this.#hear(rank, message);
        return undefined;
    }
  }
}
