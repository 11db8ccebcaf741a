import type { TypedArray } from '../../system/typed-array.ts';
import type { Engine } from '../engine/engine.ts';
import { Fifo } from '../engine/fifo.ts';
import { Lease, WHOLE_BYTES, type Envelope, type Frame, type Lane } from '../engine/frame.ts';
import { privateCopy } from '../values/parcel.ts';

/** A rank's lane to itself. */
export class SelfLane implements Lane {
  readonly wholeBytes = WHOLE_BYTES;
  readonly chunkBytes = 1024 * 1024;
  readonly windowBytes = 8 * 1024 * 1024;
  private readonly engine: Engine;
  private readonly frames = new Fifo<Frame>();

  constructor(engine: Engine) {
    this.engine = engine;
  }

  isCongested(): boolean {
    return false;
  }

  send({ kind, type, context, tag, shape, root, length }: Envelope, array: TypedArray, held: boolean): void {
    const payload = held ? array : privateCopy(type, array);
    const source = this.engine.job.rank;
    const lease = Lease.Shared;
    this.frames.push({
      kind,
      type,
      context,
      tag,
      shape,
      root,
      length,
      source,
      payload,
      lease,
      offer: undefined,
    });
    this.engine.progress.wake();
  }

  poll(): boolean {
    const frame = this.frames.shift();
    if (frame === undefined) return false;
    this.engine.deliver(frame);
    return true;
  }
}
