// Finds a way to a host that has several addresses, of which some may be useless or belong to other hosts too.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { networkInterfaces } from 'node:os';
import type { Dealer } from 'zeromq';
import { curveClient, zeromq, type Keys } from '../../system/zeromq.ts';
import { CONTROL_SOCKET } from './protocol.ts';

export interface Route {
  /** The address at this end. */
  from: string;
  to: string;
}

export const LOOPBACK = '127.0.0.1';
/** Each address is tried this much later than the one before, so that all hosts tend to pick the same network. */
const HEAD_START_MS = 100;
const REFUSALS = 3;

/** This host's IPv4 addresses, apart from loopback. */
export function ownAddresses(interfaceName?: string): string[] {
  return Object.entries(networkInterfaces())
    .filter(([name]) => (interfaceName ?? name) === name)
    .flatMap(([, entries = []]) => entries.filter(({ family, internal }) => family === 'IPv4' && !internal))
    .map(({ address }) => address);
}

export function isOwnAddress(address: string): boolean {
  return /^127\.[\d.]+$/.test(address) || ownAddresses().includes(address);
}

/** The address that each host should advertise, given the routes by which all reached this one, if they did. */
export function advertisedAddresses(routes: (Route | undefined)[]): string[] {
  // A route from the listening host to itself shows nothing about which of its addresses others can reach.
  const isRemote = (route?: Route): route is Route => route !== undefined && route.from !== route.to;
  const listener = routes.find(isRemote)?.to ?? LOOPBACK;
  return routes.map((route) => (isRemote(route) ? route.from : listener));
}

/** Connecting a UDP socket sends nothing, and makes the kernel choose the route. */
async function routeTo(host: string, port: number): Promise<Route> {
  const socket = createSocket('udp4');
  socket.connect(port, host);
  await once(socket, 'connect');
  const [from, to] = [socket.address().address, socket.remoteAddress().address];
  socket.close();
  return { from: from === LOOPBACK ? to : from, to };
}

/** Connects to the first of the addresses where the holder of the keys answers. */
export async function reach(
  addresses: string[],
  port: number,
  keys: Keys,
  limitMs: number,
): Promise<{ socket: Dealer; route: Route }> {
  const ordered = addresses.toSorted((a, b) => Number(isOwnAddress(a)) - Number(isOwnAddress(b)));
  const sockets = ordered.map(() => new (zeromq().Dealer)({ ...CONTROL_SOCKET, ...curveClient(keys) }));
  const timers: NodeJS.Timeout[] = [];
  const place = `${ordered.join(' or ')}, port ${port}`;
  let winner = -1;
  try {
    winner = await new Promise<number>((resolve, reject) => {
      const refusals = ordered.map(() => 0);
      for (const [index, socket] of sockets.entries()) {
        socket.events.on('handshake', () => resolve(index));
        socket.events.on('disconnect', () => {
          refusals[index]++;
          if (Math.min(...refusals) >= REFUSALS) reject(new Error(`wrong key: refused at ${place}`));
        });
        timers.push(
          setTimeout(() => socket.connect(`tcp://${ordered[index]}:${port}`), index * HEAD_START_MS),
        );
      }
      timers.push(
        setTimeout(() => reject(new Error(`no answer in ${limitMs / 1000} s from ${place}`)), limitMs),
      );
    });
  } finally {
    timers.forEach(clearTimeout);
    for (const [index, socket] of sockets.entries()) if (index !== winner) socket.close();
  }
  return { socket: sockets[winner], route: await routeTo(ordered[winner], port) };
}

export function portOf(endpoint: string): number {
  return Number(endpoint.slice(endpoint.lastIndexOf(':') + 1));
}
