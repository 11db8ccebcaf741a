/** Hands out parts of an interval and joins those that come back, in constant time on average. */
export class RangeAllocator {
  private readonly endByStart = new Map<number, number>();
  private readonly startByEnd = new Map<number, number>();
  /** The starts of the free ranges, by the logarithm of their length. */
  private readonly bins = Array.from({ length: 34 }, () => new Set<number>());

  constructor(start: number, end: number) {
    this.add(start, end);
  }

  /** The start of a range of that length, or -1 when none is free. */
  take(length: number): number {
    const ownBin = binOf(length);
    // A few tries keep a crowded bin of shorter ranges from making this linear.
    let start = this.findIn(ownBin, length, 8);
    for (let bin = ownBin + 1; start < 0 && bin < this.bins.length; bin++)
      start = this.findIn(bin, length, 1);
    if (start < 0) start = this.findIn(ownBin, length, Infinity);
    if (start < 0) return -1;
    const end = this.remove(start);
    if (start + length < end) this.add(start + length, end);
    return start;
  }

  giveBack(start: number, length: number): void {
    const end = this.endByStart.has(start + length) ? this.remove(start + length) : start + length;
    const before = this.startByEnd.get(start);
    if (before !== undefined) this.remove(before);
    this.add(before ?? start, end);
  }

  private findIn(bin: number, length: number, tries: number): number {
    for (const start of this.bins[bin] ?? []) {
      if (this.endByStart.get(start)! - start >= length) return start;
      if (--tries === 0) break;
    }
    return -1;
  }

  private add(start: number, end: number): void {
    this.endByStart.set(start, end);
    this.startByEnd.set(end, start);
    this.bins[binOf(end - start)].add(start);
  }

  private remove(start: number): number {
    const end = this.endByStart.get(start)!;
    this.endByStart.delete(start);
    this.startByEnd.delete(end);
    this.bins[binOf(end - start)].delete(start);
    return end;
  }
}

function binOf(length: number): number {
  return Math.floor(Math.log2(length));
}
