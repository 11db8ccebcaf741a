/** Matches any source or any tag. */
export const ANY = -1;

interface Addressed {
  readonly source: number;
  readonly tag: number;
}

/** An item's place in a circular list, whose head has no item. */
class Link<T> {
  previous: Link<T> = this;
  next: Link<T> = this;
  item: T | undefined;
  order = 0;
  key = 0;
}

const FEW = 8;

function keyOf(source: number, tag: number): number {
  return source * 2 ** 32 + tag;
}

function patternsOf(source: number, tag: number): number[] {
  return [keyOf(source, tag), keyOf(source, ANY), keyOf(ANY, tag), keyOf(ANY, ANY)];
}

/**
 * Receives or messages in their order of coming, found by source and tag in constant time. The oldest few
 * are simply scanned, which is all that most programs need.
 */
export class MatchQueue<T extends Addressed> {
  size = 0;
  private readonly few: T[] = [];
  private lists: Map<number, Link<T>> | undefined;
  private links: Map<T, Link<T>[]> | undefined;
  private nextOrder = 0;
  /** Whether the items may hold ANY, as receives do. If not, the questions may. */
  private readonly holdsPatterns: boolean;

  constructor(holds: 'receives' | 'messages') {
    this.holdsPatterns = holds === 'receives';
  }

  add(item: T): void {
    if (this.size++ === this.few.length && this.few.length < FEW) {
      this.few.push(item);
      return;
    }
    const keys = this.holdsPatterns ? [keyOf(item.source, item.tag)] : patternsOf(item.source, item.tag);
    const order = this.nextOrder++;
    (this.links ??= new Map()).set(
      item,
      keys.map((key) => this.append(key, item, order)),
    );
  }

  /** The oldest item that matches. */
  find(source: number, tag: number): T | undefined {
    const { few } = this;
    for (let index = 0; index < few.length; index++) {
      const item = few[index];
      const sameSource = item.source === source || item.source === ANY || source === ANY;
      if (sameSource && (item.tag === tag || item.tag === ANY || tag === ANY)) return item;
    }
    return this.size > few.length ? this.findListed(source, tag) : undefined;
  }

  remove(item: T): void {
    const { few } = this;
    this.size--;
    for (let index = 0; index < few.length; index++) {
      if (few[index] !== item) continue;
      while (++index < few.length) few[index - 1] = few[index];
      few.pop();
      return;
    }
    for (const { previous, next, key } of this.links!.get(item)!) {
      previous.next = next;
      next.previous = previous;
      if (previous === next) this.lists!.delete(key);
    }
    this.links!.delete(item);
  }

  private findListed(source: number, tag: number): T | undefined {
    let oldest: Link<T> | undefined;
    for (const key of this.holdsPatterns ? patternsOf(source, tag) : [keyOf(source, tag)]) {
      const first = this.lists!.get(key)?.next;
      if (first && (!oldest || first.order < oldest.order)) oldest = first;
    }
    return oldest?.item;
  }

  private append(key: number, item: T, order: number): Link<T> {
    const lists = (this.lists ??= new Map());
    let head: Link<T> | undefined = lists.get(key);
    if (!head) lists.set(key, (head = new Link()));
    const link = new Link<T>();
    link.item = item;
    link.order = order;
    link.key = key;
    link.previous = head.previous;
    link.next = head;
    head.previous = head.previous.next = link;
    return link;
  }
}
