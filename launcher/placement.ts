// Decides which host runs each rank.
import { usageError } from './errors.ts';
import type { Flags } from './options/table.ts';

export interface Slots {
  host: string;
  count: number;
}

export interface Demand {
  /** Absent for as many ranks as there are slots. */
  count: number | undefined;
  slots: Slots[];
}

/** `total` ranks for hosts with that much room: in order while it lasts, then shared out in proportion. */
function shareOut(total: number, room: number[], slots: number[]): number[] {
  let left = total;
  const shares = room.map((free) => {
    const share = Math.min(free, left);
    left -= share;
    return share;
  });
  const extra = slots.map(() => 0);
  for (; left > 0; left--) {
    const loads = extra.map((count, index) => count / slots[index]);
    extra[loads.indexOf(Math.min(...loads))]++;
  }
  return shares.map((share, index) => share + extra[index]);
}

/** Indices into `room`, one after another from `first`, passing over hosts that are full until all are. */
function dealOut(total: number, room: number[], first: number): number[] {
  const order: number[] = [];
  const mostRoom = Math.max(...room);
  for (let round = 0; order.length < total; round++) {
    for (const step of room.keys()) {
      const index = (first + step) % room.length;
      if (round < room[index] || round >= mostRoom) order.push(index);
    }
  }
  return order.slice(0, total);
}

/** What -N or --map-by ppr asks for. */
export function ranksPerHost({ ppn, 'map-by': mapBy }: Flags): number | undefined {
  return ppn ?? (typeof mapBy === 'number' ? mapBy : undefined);
}

/** For each program, the host of each of its ranks. */
export function placeRanks(demands: Demand[], flags: Flags): string[][] {
  const mapBy = flags['map-by'];
  const perHost = ranksPerHost(flags);
  const used = new Map<string, number>();

  let lastHost: string | undefined;
  return demands.map(({ count, slots }) => {
    const capacity = slots.map((entry) => perHost ?? entry.count);
    const room = slots.map(({ host }, index) => Math.max(capacity[index] - (used.get(host) ?? 0), 0));
    const total = count ?? room.reduce((sum, free) => sum + free);
    if (total === 0) throw usageError('no slots are left for one of the programs; give each its own -n');

    const order =
      mapBy === 'node'
        ? dealOut(total, room, slots.findIndex(({ host }) => host === lastHost) + 1)
        : shareOut(total, room, capacity).flatMap((share, index) => Array<number>(share).fill(index));
    for (const index of order) used.set(slots[index].host, (used.get(slots[index].host) ?? 0) + 1);

    lastHost = slots[order.at(-1)!].host;
    const full = flags.nooversubscribe && slots.find(({ host, count }) => used.get(host)! > count);
    if (full) {
      const excess = `${used.get(full.host)} ranks on ${full.host}, which has ${full.count} slots`;
      throw usageError(`--nooversubscribe refuses ${excess}`);
    }
    return order.map((index) => slots[index].host);
  });
}
