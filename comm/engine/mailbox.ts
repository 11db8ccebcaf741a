import type { Frame } from './frame.ts';
import { MatchQueue } from './match-queue.ts';
import type { Receive, Request } from './request.ts';

/** Where messages of one communicator and purpose meet their receives. */
export class Mailbox {
  /** The number by which peers address it. */
  readonly context: number;
  readonly receives = new MatchQueue<Receive>('receives');
  readonly messages = new MatchQueue<Frame>('messages');
  /** Requests that are done when the next message is put in `messages`. */
  readonly probes = new Set<Request>();
  /** Told of each message that no receive was waiting for, once it is in `messages`. */
  onUnexpected: ((message: Frame) => void) | undefined = undefined;
  onCheck: ((check: Frame) => void) | undefined = undefined;
  /** Says what is wrong with the messages left here when the rank comes to rest, if anything. */
  findMistake: (() => string | undefined) | undefined = undefined;

  constructor(context: number) {
    this.context = context;
  }
}
