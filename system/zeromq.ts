// ZeroMQ, loaded at first use: a world of one never needs it.
import { createRequire } from 'node:module';

export type Zeromq = typeof import('zeromq');

/** A job's CURVE key pair. Whoever knows the public half is admitted, so both halves are secret. */
export interface Keys {
  publicKey: string;
  secretKey: string;
}

let loaded: Zeromq | undefined;

export function zeromq(): Zeromq {
  return (loaded ??= createRequire(import.meta.url)('zeromq') as Zeromq);
}

/** Socket options for the side that binds. */
export function curveServer({ secretKey }: Keys) {
  return { curveServer: true, curveSecretKey: secretKey };
}

/** Socket options for the side that connects. */
export function curveClient({ publicKey, secretKey }: Keys) {
  return { curveServerKey: publicKey, curvePublicKey: publicKey, curveSecretKey: secretKey };
}
