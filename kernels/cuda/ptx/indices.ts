// Checks indices, and turns them into integers.
import { isFloat, type Type, type Value } from '../../language/ir.ts';
import { convert } from './arithmetic.ts';
import type { Code, Register } from './code.ts';
import type { Frame } from './frame.ts';

/** Each index that awaits the branch takes a register. */
const MOST_PENDING = 16;

/** The index as a u32, and whether it is anything but a whole number below `limit`. A negative i32 counts as 2³¹ or more. */
export function toIndex(code: Code, x: Register, type: Type, limit: Register): [Register, Register] {
  if (!isFloat(type)) return [x, code.op('setp.ge.u32', x, limit)];
  const index = code.op(`cvt.rzi.u32.${type}`, x);
  const inexact = code.op(`setp.neu.${type}`, code.op(`cvt.rz.${type}.u32`, index), x);
  return [index, code.op('setp.ge.or.u32', index, limit, inexact)];
}

/**
 * No load can move up past a branch, so a branch for each check would make loads wait for each other. Instead a run of
 * loads has one branch, after it, and a wrong index switches off the loads that rest on it.
 */
export class Checks {
  /** Whether any index since the last branch is wrong. */
  wrong: Register | undefined;
  private readonly frame: Frame;
  /** The outcomes since the last branch. */
  private readonly open = new Set<Register>();
  private pending: { access: Value; given: Register }[] = [];

  constructor(frame: Frame) {
    this.frame = frame;
  }

  /** Gives the index as a u32, and whether it is wrong. */
  add(access: Value, given: Register): [Register, Register] {
    const { code } = this.frame;
    const [{ type }] = access.args;
    if (this.pending.length === MOST_PENDING) this.settle();
    let limit = this.frame.lengthOf(access.array!);
    // Only an array of bytes can be long enough to take in a negative index.
    if (type === 'i32' && access.array!.element.bytes === 1) limit = code.op('min.u32', limit, 2 ** 31);
    const [index, wrong] = toIndex(code, given, type, limit);
    this.wrong = this.either(this.wrong, wrong);
    this.open.add(wrong).add(this.wrong!);
    this.pending.push({ access, given });
    return [index, wrong];
  }

  /** Whether `own` or an earlier outcome holds, which it cannot once it has been branched on. */
  either(earlier: Register | undefined, own: Register | undefined): Register | undefined {
    if (!earlier || earlier === own || !this.open.has(earlier)) return own;
    return own ? this.frame.code.op('or.pred', earlier, own) : earlier;
  }

  /** Must come before any branch, and any effect but a load. */
  settle(): void {
    const { frame, pending, wrong } = this;
    const { code } = frame;
    if (!wrong) return;
    [this.pending, this.wrong] = [[], undefined];
    this.open.clear();
    const search = code.cold(() => {
      for (const [at, { access, given }] of pending.entries()) {
        // A test in another type keeps the assembler from saving the outcome of each check for this.
        const number = convert(code, given, access.args[0].type, 'f64');
        const isLast = at === pending.length - 1;
        const culprit = isLast ? undefined : toIndex(code, number, 'f64', frame.lengthOf(access.array!))[1];
        frame.failIf(culprit, frame.siteOf('badIndex', access), () => [number]);
      }
    });
    code.jump(search, wrong);
  }
}
