// A launch's reduction. The grouping of its terms rests on the grid alone, so it is the same on every run.
import { combinerOf, identityOf, resultType, type Combiner, type Type } from '../../language/ir.ts';
import { Mailbox, Parameter, Scratch } from '../layout.ts';
import { combine, convert } from './arithmetic.ts';
import { bankOf, type Register } from './code.ts';
import type { Frame } from './frame.ts';

/** How many blocks' results a thread loads at once. */
const BATCH = 8;

export class Total {
  private readonly frame: Frame;
  private readonly mostThreads: number;
  private readonly name: Combiner;
  private readonly termType: Type;
  /** Memory cannot hold a truth value. */
  private readonly type: Type;
  private readonly bank: string;
  private readonly identity: Register;
  /** The thread's share. */
  private readonly own: Register;

  constructor(frame: Frame, mostThreads: number) {
    const { code, program } = frame;
    this.frame = frame;
    this.mostThreads = mostThreads;
    this.name = combinerOf(program.reduction!);
    this.termType = resultType(program);
    this.type = this.termType === 'bool' ? 'i32' : this.termType;
    this.bank = bankOf(this.type);
    this.identity = code.constant(identityOf(this.name, this.termType), this.type);
    this.own = code.op(`mov.${this.bank}`, this.identity);
  }

  add(term: Register): void {
    this.take(convert(this.frame.code, term, this.termType, this.type));
  }

  private take(term: Register): void {
    const { code } = this.frame;
    code.emit(`mov.${this.bank}`, this.own, combine(code, this.name, this.type, this.own, term));
  }

  /** Each block leaves its result in memory, and the last to do so combines them all for the host. */
  deliver(): void {
    const { frame, bank, own } = this;
    const { code } = frame;
    const [thread, threads] = frame.place('tid', 'ntid');
    const [block, blocks] = frame.place('ctaid', 'nctaid');
    const scratch = frame.parameter(Parameter.scratch, 'b64');
    const partial = (at: Register): string =>
      `[${code.op('mad.wide.u32', at, 8, scratch)}+${Scratch.partials}]`;
    const isFirst = code.op('setp.eq.u32', thread, 0);
    const isLast = code.op('mov.pred', 0);
    this.fold(thread, threads);
    code.if(isFirst, () => {
      code.emit(`st.global.${bank}`, partial(block), own);
      const last = code.op('sub.u32', blocks, 1);
      const arrived = code.op('atom.acq_rel.gpu.global.inc.u32', `[${scratch}+${Scratch.arrived}]`, last);
      code.emit('setp.eq.u32', isLast, arrived, last);
    });
    code.if(code.op('barrier.red.or.pred', 0, isLast), () => {
      const at = code.op('mov.b32', thread);
      const isWithin = (): Register => code.op('setp.lt.u32', at, blocks);
      const load = (): Register => {
        const term = code.op(`mov.${bank}`, this.identity);
        code.emit(`@${isWithin()} ld.global.cg.${bank}`, term, partial(at));
        code.emit('add.u32', at, at, threads);
        return term;
      };
      code.emit(`mov.${bank}`, own, this.identity);
      code.while(isWithin, () => Array.from({ length: BATCH }, load).forEach((term) => this.take(term)));
      this.fold(thread, threads);
      const result = `[${frame.parameter(Parameter.mailbox, 'b64')}+${Mailbox.result}]`;
      code.emit(`@${isFirst} st.global.f64`, result, convert(code, own, this.type, 'f64'));
    });
  }

  /** Gives the block's first thread all their shares, through local memory. */
  private fold(thread: Register, threads: Register): void {
    const { bank, own } = this;
    const { code } = this.frame;
    const slot = code.op('mad.lo.u32', thread, 8, code.op('mov.u32', 'localMemory'));
    code.emit('barrier.sync', 0);
    code.emit(`st.shared.${bank}`, `[${slot}]`, own);
    for (let half = 2 ** Math.ceil(Math.log2(this.mostThreads)) / 2; half >= 1; half /= 2) {
      code.emit('barrier.sync', 0);
      const lower = code.op('setp.lt.u32', thread, half);
      code.if(code.op('setp.lt.and.u32', code.op('add.u32', thread, half), threads, lower), () => {
        this.take(code.op(`ld.shared.${bank}`, `[${slot}+${8 * half}]`));
        code.emit(`st.shared.${bank}`, `[${slot}]`, own);
      });
    }
  }
}
