// A rank's connection to its hub.
import type { Dealer } from 'zeromq';
import { zeromq } from '../../system/zeromq.ts';
import { CONTROL_SOCKET, decode, encode, type Answer, type RankMessage } from './protocol.ts';

export class Link {
  readonly rank: number;
  readonly #endpoint: string;
  readonly #socketOptions: object;
  #socket: Dealer | undefined;
  #lastAnswer: Promise<Answer> | undefined;

  constructor(rank: number, endpoint: string, socketOptions = {}) {
    this.rank = rank;
    this.#endpoint = endpoint;
    this.#socketOptions = socketOptions;
  }

  tell(message: RankMessage): void {
    void (this.#socket ??= this.#connect()).send(encode([this.rank, message]));
  }

  /** Only a question keeps the event loop alive, until its answer. */
  ask(message: RankMessage): Promise<Answer> {
    this.tell(message);
    return (this.#lastAnswer = this.#lastAnswer?.then(() => this.#receive()) ?? this.#receive());
  }

  /** Blocks until the hub answers. A connection of its own keeps earlier answers from being taken for that. */
  askAndBlock(message: RankMessage, limitMs = Infinity): void {
    const socket = this.#connect();
    void socket.send(encode([this.rank, message]));
    const sleeper = new Int32Array(new SharedArrayBuffer(4));
    for (let waitedMs = 0; !socket.readable && waitedMs < limitMs;) {
      const pauseMs = Math.min(0.2 + waitedMs / 8, 50);
      Atomics.wait(sleeper, 0, 0, pauseMs);
      waitedMs += pauseMs;
    }
    socket.close();
  }

  async #receive(): Promise<Answer> {
    const answer = decode<Answer>((await this.#socket!.receive())[0]);
    return answer.kind === 'probe' ? this.#receive() : answer;
  }

  #connect(): Dealer {
    // The agent starts its ranks before it binds, so the first attempts may find nobody there.
    const retry = { reconnectInterval: 2, reconnectMaxInterval: 100 };
    const socket = new (zeromq().Dealer)({ ...CONTROL_SOCKET, ...retry, ...this.#socketOptions });
    socket.connect(this.#endpoint);
    return socket;
  }
}
