// The one socket on which a rank receives: data from ranks that share no memory with it, and wake-ups.
import type { Pull, Push } from 'zeromq';
import { bindSocket, zeromq, type Keys } from '../../system/zeromq.ts';

/** Notes are one byte long, which no frame is. */
export const BELL = Buffer.of(0);
const PAUSE = Buffer.of(1);
const OWN_ENDPOINT = 'inproc://inbox';

export class Inbox {
  onFrame: (parts: Buffer[]) => void = () => {};
  onBell: () => void = () => {};
  readonly socket: Pull;
  private readonly toSelf: Push;
  private isListening = false;
  private onPause: (() => void) | undefined = undefined;

  constructor() {
    const { Pull, Push } = zeromq();
    // The engine's budget bounds what is queued. A finite mark would make heartbeats abort the process.
    this.socket = new Pull({ receiveHighWaterMark: 0, linger: 0, backlog: 4096 });
    this.toSelf = new Push({ sendTimeout: 0, linger: 0 });
    this.socket.bindSync(OWN_ENDPOINT);
    this.toSelf.connect(OWN_ENDPOINT);
  }

  /** Gives the endpoint as bound, with its port. Keys hold for this and every later endpoint. */
  bind(endpoint: string, keys?: Keys): string {
    return bindSocket(this.socket, endpoint, keys);
  }

  /** Starts or goes on receiving, which keeps the event loop alive. */
  listen(): void {
    this.onPause = undefined;
    if (!this.isListening && !this.socket.closed) void this.receive();
  }

  /** Ends the pending receive, and calls back once it has ended. zeromq has no `unref`. */
  pause(onPause: () => void): void {
    this.onPause = onPause;
    void this.toSelf.send(PAUSE);
  }

  close(): void {
    this.socket.close();
    this.toSelf.close();
  }

  private async receive(): Promise<void> {
    this.isListening = true;
    for (;;) {
      let parts: Buffer[];
      try {
        parts = await this.socket.receive();
      } catch (error) {
        if (this.socket.closed) return;
        throw error;
      }
      if (parts[0].length > 1) this.onFrame(parts);
      else if (parts[0][0] === BELL[0]) this.onBell();
      else if (this.onPause) break;
    }
    this.isListening = false;
    this.onPause();
  }
}
