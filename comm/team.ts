/** A range of places and where it splits: the first half has the extra place of an odd range. */
export interface Level {
  readonly start: number;
  readonly middle: number;
  readonly end: number;
}

export function middleOf(start: number, end: number): number {
  return start + ((end - start + 1) >> 1);
}

/**
 * The ranks that run an algorithm together: a whole communicator, one host's ranks, or the hosts' leaders.
 * Algorithms speak of places in the team. Every reduction groups its terms by the same tree, made by halving
 * the places, so that no choice of algorithm or lane changes a result's bits.
 */
export class Team {
  /** The communicator's rank at each place. */
  readonly ranks: readonly number[];
  readonly size: number;
  /** This rank's place. */
  readonly place: number;
  /** The tree's ranges that hold this rank, smallest first. */
  readonly levels: Level[] = [];
  /** Whether every pair of its ranks shares memory. */
  readonly sharesMemory: boolean;

  constructor(ranks: readonly number[], ownRank: number, sharesMemory: boolean) {
    this.ranks = ranks;
    this.size = ranks.length;
    this.place = ranks.indexOf(ownRank);
    this.sharesMemory = sharesMemory;
    for (let start = 0, end = this.size; end - start > 1;) {
      const middle = middleOf(start, end);
      this.levels.unshift({ start, middle, end });
      if (this.place < middle) end = middle;
      else start = middle;
    }
  }

  /** The rank `steps` places further on, round the ring. */
  rankAfter(steps: number): number {
    return this.ranks[(this.place + steps + this.size) % this.size];
  }
}

/** The place that stands for a range in a tree with that root. */
export function headOf(start: number, end: number, root: number): number {
  return root >= start && root < end ? root : start;
}

/** The head of the level's half that does not hold the level's own head. */
export function childOf({ start, middle, end }: Level, root: number): number {
  return headOf(start, end, root) < middle ? middle : start;
}

export interface Share {
  start: number;
  count: number;
}

/** One part's share of `total` items. The first `total % parts` get one more. */
export function shareOf(total: number, parts: number, part: number): Share {
  const start = startOf(total, parts, part);
  return { start, count: startOf(total, parts, part + 1) - start };
}

export function startOf(total: number, parts: number, part: number): number {
  const least = Math.floor(total / parts);
  return part * least + Math.min(part, total - least * parts);
}
