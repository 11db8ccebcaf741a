// Sets up what the ranks of one host share, and finds out how much of it the system allows.
import { availableParallelism } from 'node:os';
import { allowSiblingsToCopy, copyWithProcess, isAddressSpaceLimited } from '../../system/copy.ts';
import { shareHeap } from '../../system/heap.ts';
import { whyNoLibc } from '../../system/libc.ts';
import { addressOf, createSharedFile, mapSharedFile, viewAt, type SharedFile } from '../../system/mapping.ts';
import { tuning } from '../tuning.ts';
import { Ring, RING_BYTES } from './ring.ts';

/** What a rank tells the others of its host. */
export interface MemoryCard {
  /** A ring from each rank of the host, in rank order. */
  rings: SharedFile;
  heap: SharedFile | string;
  /** An address at which peers may try out a copy. */
  testAddress: number;
}

/** Why each way of sharing failed; absent where it works. */
export interface Obstacles {
  rings?: string;
  heaps?: string;
  copies?: string;
}

export interface Attachment {
  pid: number;
  inbound: Ring;
  outbound: Ring;
  heapAddress: number;
}

const testBytes = new ArrayBuffer(128);

/** The result of `attempt`, or the message of its error. */
function orReason<T>(attempt: () => T): T | string {
  try {
    return attempt();
  } catch (error) {
    return (error as Error).message;
  }
}

/** This rank's card, or why it has none. */
export function offerMemory(ranksOnHost: number): MemoryCard | string {
  return whyNoLibc() ?? orReason(() => createCard(ranksOnHost));
}

function createCard(ranksOnHost: number): MemoryCard {
  allowSiblingsToCopy();
  const rings = createSharedFile(ranksOnHost * RING_BYTES);
  const heap = orReason(() => {
    if (!tuning.mapHeaps) throw new Error('TSMPI_TUNING turns it off');
    // Each peer's heap would take 4 GiB of the limit.
    if (isAddressSpaceLimited()) throw new Error('the address space is limited (ulimit -v)');
    return shareHeap();
  });
  return { rings, heap, testAddress: addressOf(testBytes) };
}

/** Maps the memory of the host's ranks, among which this one is at `ownIndex`. */
export function attachMemory(
  cards: (MemoryCard | string)[],
  ownIndex: number,
): { attachments: (Attachment | undefined)[]; obstacles: Obstacles } {
  const obstacles: Obstacles = { rings: cards.find((card) => typeof card === 'string') };
  if (obstacles.rings) return { attachments: [], obstacles };
  const own = cards[ownIndex] as MemoryCard;
  const attachments = orReason(() =>
    (cards as MemoryCard[]).map((card, index) => {
      if (index === ownIndex) return undefined;
      const { pid } = card.rings;
      const [inbound, outbound] = [mapRing(own.rings, index), mapRing(card.rings, ownIndex)];
      const { heap } = typeof own.heap === 'string' ? own : card;
      const heapAddress = typeof heap === 'string' ? heap : orReason(() => mapSharedFile(heap));
      if (typeof heapAddress === 'string') obstacles.heaps = heapAddress;
      obstacles.copies ??= orReason(() => tryCopying(pid, card.testAddress));
      return { pid, inbound, outbound, heapAddress: typeof heapAddress === 'string' ? 0 : heapAddress };
    }),
  );
  return typeof attachments === 'string'
    ? { attachments: [], obstacles: { rings: attachments } }
    : { attachments, obstacles };
}

function mapRing(file: SharedFile, index: number): Ring {
  const address = mapSharedFile(file, { offset: index * RING_BYTES, byteLength: RING_BYTES });
  return new Ring(viewAt(address, RING_BYTES));
}

function tryCopying(pid: number, address: number): undefined {
  if (!tuning.copyProcesses) throw new Error('TSMPI_TUNING turns it off');
  copyWithProcess('read', pid, addressOf(testBytes), address, 8);
  copyWithProcess('write', pid, addressOf(testBytes), address, 8);
}

export function coresOfHost(): number {
  return Number(process.env.TSMPI_HOST_CORES ?? availableParallelism());
}
