// Settled promises to use again. Resolving one with a typed array takes a slow search for `then`, which would
// be a third of a small call.
const KEPT = 4;
const NOTHING = Promise.resolve(undefined);

export class Outcomes {
  private readonly arrays = new Array<unknown>(KEPT).fill(undefined);
  private readonly promises = new Array<Promise<unknown>>(KEPT).fill(NOTHING);
  private next = 0;

  /** Only a result that is the caller's own `into` is likely to come again. */
  of<T>(value: T, into: object | undefined): Promise<T> {
    if (value === undefined) return NOTHING as Promise<T>;
    if (value !== into) return Promise.resolve(value);
    const { arrays, promises } = this;
    for (let index = 0; index < KEPT; index++)
      if (arrays[index] === value) return promises[index] as Promise<T>;
    this.next = (this.next + 1) % KEPT;
    arrays[this.next] = value;
    return (promises[this.next] = Promise.resolve(value));
  }

  /** Lets go of the arrays, which the program may have dropped. */
  forget(): void {
    if (this.arrays[this.next] === undefined) return;
    this.arrays.fill(undefined);
    void this.promises.fill(NOTHING);
  }
}
