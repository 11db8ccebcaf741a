// Ends the job when a connection to a rank on another host breaks, since messages may have gone with it.
import type { Push } from 'zeromq';
import { curveClient, type Keys } from '../../system/zeromq.ts';
import type { Engine } from '../engine/engine.ts';

export type Sender = Pick<Push, 'send' | 'close'>;

const LOOK_MS = 1000;

/** Encrypts and watches a socket that has not connected yet. */
export function watchBetweenHosts(socket: Push, keys: Keys, job: Engine['job'], peer: number): Sender {
  // A socket that never reconnects stops being writable. Its events would keep the event loop alive.
  Object.assign(socket, curveClient(keys), { reconnectInterval: -1 });
  let wasBroken = false;
  const timer = setInterval(() => {
    // If the peer has died or the job is over, that is known by the second look, and is the better cause.
    if (wasBroken)
      job.fail(1, `the connection to rank ${peer} on ${job.hosts[peer]} was cut, reset or refused`);
    wasBroken = !socket.writable;
  }, LOOK_MS).unref();

  return {
    // Only a broken socket refuses a message, and the next look reports that.
    send: (message) => socket.send(message).catch(() => {}),
    close() {
      clearInterval(timer);
      socket.close();
    },
  };
}
