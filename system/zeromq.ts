// ZeroMQ, loaded at first use: a world of one never needs it.
import { createRequire } from 'node:module';
import type { Socket } from 'zeromq';

export type Zeromq = typeof import('zeromq');

/** A job's CURVE key pair. Whoever knows the public half is admitted, so both halves are secret. */
export interface Keys {
  publicKey: string;
  secretKey: string;
}

let loaded: Zeromq | undefined;

export function zeromq(): Zeromq {
  if (loaded) return loaded;
  loaded = createRequire(import.meta.url)('zeromq') as Zeromq;
  // A rank has a socket for each peer that it sends to, and the default allows 1023.
  loaded.context.maxSockets = 16384;
  return loaded;
}

/** How long a connection between hosts may go unanswered before it counts as cut. */
export const SILENCE_LIMIT_MS = 7000;

/** The longest frame between hosts. A stranger's frame is buffered before its key is checked. */
export const LONGEST_FRAME = 32 << 20;

/** The peer's kernel answers these probes, so a process that computes or is paused is never taken for dead. */
const WATCHED_TCP = {
  tcpKeepalive: 1,
  tcpKeepaliveIdle: 2,
  tcpKeepaliveInterval: 1,
  tcpKeepaliveCount: SILENCE_LIMIT_MS / 1000 - 2,
  tcpMaxRetransmitTimeout: SILENCE_LIMIT_MS,
  connectTimeout: SILENCE_LIMIT_MS,
  maxMessageSize: LONGEST_FRAME,
};

/** Binds, and gives the endpoint with any wildcard port filled in. Keys hold for this and every later endpoint. */
export function bindSocket(socket: Socket, endpoint: string, keys?: Keys): string {
  if (keys) {
    // zeromq warns that options do not reach the earlier endpoints, which is just what is wanted.
    const emitWarning = Object.getOwnPropertyDescriptor(process, 'emitWarning')!;
    process.emitWarning = () => {};
    Object.assign(socket, WATCHED_TCP, { curveServer: true, curveSecretKey: keys.secretKey });
    Object.defineProperty(process, 'emitWarning', emitWarning);
  }
  socket.bindSync(endpoint);
  return socket.lastEndpoint!;
}

/** Options for a socket that connects to another host. */
export function curveClient({ publicKey, secretKey }: Keys) {
  return { ...WATCHED_TCP, curveServerKey: publicKey, curvePublicKey: publicKey, curveSecretKey: secretKey };
}
