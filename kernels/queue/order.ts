/** Runs tasks in the order of their calls. One that has nothing to wait for starts at once. */
export class Order {
  private last: Promise<void> | undefined;

  run<T>(task: () => T | Promise<T>): Promise<T> {
    if (this.last) return this.hold(this.last.then(task));
    try {
      const result = task();
      return result instanceof Promise ? this.hold(result) : Promise.resolve(result);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /** The caller gets a promise of its own, so that a failure which nobody awaits is still reported. */
  private hold<T>(running: Promise<T>): Promise<T> {
    const release = (): void => {
      if (this.last === settled) this.last = undefined;
    };
    const settled = (this.last = running.then(release, release));
    return running.then((result) => result);
  }
}
