// A block's own copies of arrays of counters.
import type { Plan } from '../plan.ts';
import { paddedBytes, type Frame } from './frame.ts';
import { zero } from './memory.ts';

/** Emits `body` between clearing the copies and adding them to their arrays. */
export function withCopies(frame: Frame, copies: Plan['copies'], body: () => void): void {
  if (copies.size === 0) return body();
  const { code } = frame;
  const [thread, threads] = frame.place('tid', 'ntid');
  const [first, step] = [thread, threads].map((count) => code.op('shl.b32', count, 4));
  for (const copy of copies.values())
    zero(code, 'shared', frame.baseOf(copy), paddedBytes(copy), first, step);
  code.emit('barrier.sync', 0);
  body();
  code.emit('barrier.sync', 0);
  for (const [array, copy] of copies) {
    const at = code.op('mov.b32', thread);
    code.while(
      () => code.op('setp.lt.u32', at, frame.lengthOf(array)),
      () => {
        const count = code.op('ld.shared.b32', `[${code.op('mad.lo.u32', at, 4, frame.baseOf(copy))}]`);
        const address = code.op('mad.wide.u32', at, 4, frame.baseOf(array));
        code.emit(`@${code.op('setp.ne.u32', count, 0)} red.global.add.u32`, `[${address}]`, count);
        code.emit('add.u32', at, at, threads);
      },
    );
  }
}
