// The socket that ranks connect to. It passes their news on, and answers those who wait.
import type { Router } from 'zeromq';
import { bindSocket, zeromq, type Keys } from '../../system/zeromq.ts';
import {
  decode,
  encode,
  ROUTER_SOCKET,
  sendTo,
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
  /** The connection on which each rank joined. */
  readonly #joined = new Map<number, Buffer>();
  /** The connection on which each waiting rank expects its answer. */
  readonly #waiting = new Map<number, Buffer>();
  #released = false;

  constructor(welcome: Welcome, hear: (rank: number, news: RankNews) => void) {
    this.#socket = new (zeromq().Router)(ROUTER_SOCKET);
    this.#welcome = welcome;
    this.#hear = hear;
    void this.#serve();
  }

  bind(endpoint: string, keys?: Keys): string {
    return bindSocket(this.#socket, endpoint, keys);
  }

  /** Where no agent sees ranks die: calls back when the connection of one breaks. */
  watchConnections(onLost: (rank: number) => void): void {
    const probe = async () => {
      for (const [rank, connection] of this.#joined) {
        if (!(await sendTo(this.#socket, connection, encode({ kind: 'probe' })))) onLost(rank);
      }
    };
    // The event does not say whose connection it was, and comes before the socket has let go of it.
    this.#socket.events.on('disconnect', () => setTimeout(() => void probe(), 250));
  }

  announce(announcement: Announcement): void {
    this.#released ||= announcement.kind === 'release';
    const frame = encode(announcement);
    for (const connection of this.#waiting.values()) void sendTo(this.#socket, connection, frame);
    this.#waiting.clear();
  }

  async #serve(): Promise<void> {
    for await (const [connection, frame] of this.#socket) {
      const [rank, message] = decode<[number, RankMessage]>(frame);
      const answer = this.#handle(rank, message, connection);
      if (answer) void sendTo(this.#socket, connection, encode(answer));
    }
  }

  #handle(rank: number, message: RankMessage, connection: Buffer): Answer | undefined {
    switch (message.kind) {
      case 'join':
        if (this.#joined.has(rank)) return { kind: 'taken' };
        this.#joined.set(rank, connection);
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
