// A link with a real delay, for kernels that lack netem: each IP packet that enters one of two TUN devices
// leaves the other that much later. Arguments: the delay in seconds, and the devices' names.
import { constants, openSync, readSync, writeSync } from 'node:fs';
import { Fifo } from '../../comm/engine/fifo.ts';
import { cFunction, lastError } from '../../system/libc.ts';

const TUNSETIFF = 0x400454ca;
const IFF_TUN_NO_PI = 0x1001;
const POLLIN = 1;
const STDIN = 0;
/** A sleep ends late, so the last of a wait is spent polling. */
const SPIN_MS = 0.15;

const ioctl = cFunction<(fd: number, request: number, data: Buffer) => number>(
  'int ioctl(int, unsigned long, void *)',
)();
const ppoll = cFunction<(fds: Int32Array, count: number, wait: BigInt64Array, mask: null) => number>(
  'int ppoll(void *, unsigned long, void *, void *)',
)();

function openTun(name: string): number {
  const fd = openSync('/dev/net/tun', constants.O_RDWR);
  const request = Buffer.alloc(40);
  request.write(name);
  request.writeUInt16LE(IFF_TUN_NO_PI, 16);
  if (ioctl(fd, TUNSETIFF, request) < 0) throw lastError('ioctl');
  return fd;
}

const delay = Number(process.argv[2]) * 1000;
const ends = process.argv.slice(3).map(openTun);
const underWay = new Fifo<{ due: number; fd: number; bytes: Buffer }>();
const packet = Buffer.alloc(1 << 16);
// Each `pollfd` is a descriptor, then the events asked for and, in the upper half, those found.
const polled = Int32Array.from([...ends, STDIN].flatMap((fd) => [fd, POLLIN]));
const isReady = (index: number): boolean => polled[2 * index + 1] >>> 16 !== 0;
console.log('ready');

// Node's timers are too coarse. The line lasts until its input closes.
while (!isReady(ends.length)) {
  const wait = Math.max(0, Math.min(999, (underWay.first?.due ?? Infinity) - performance.now() - SPIN_MS));
  ppoll(polled, ends.length + 1, BigInt64Array.of(0n, BigInt(Math.round(wait * 1e6))), null);
  ends.forEach((fd, end) => {
    if (!isReady(end)) return;
    const bytes = Buffer.from(packet.subarray(0, readSync(fd, packet)));
    underWay.push({ due: performance.now() + delay, fd: ends[1 - end], bytes });
  });
  while (underWay.first && underWay.first.due <= performance.now()) {
    const { fd, bytes } = underWay.shift()!;
    writeSync(fd, bytes);
  }
}
