// What surrounds a work-item's code: its parameters, its ids, its arrays, and the way out at a fault.
import type { FaultKind } from '../../faults.ts';
import type { Compiled } from '../../language/compile.ts';
import { volumeOf, type KernelArray, type Program, type Type, type Value } from '../../language/ir.ts';
import { baseAt, FaultRecord, inputAt, Mailbox, NUMBER, originAt, Parameter } from '../layout.ts';
import { combine, convert } from './arithmetic.ts';
import { bankOf, Code, type Operand, type Register } from './code.ts';

export const AXES = ['x', 'y', 'z'];

export interface FaultSite {
  readonly kind: FaultKind;
  readonly value: Value;
}

export function paddedBytes({ element, length }: KernelArray): number {
  return Math.ceil((length.number * element.bytes || 1) / 16) * 16;
}

export class Frame {
  readonly code = new Code();
  /** A site's number counts from 1. */
  readonly sites: FaultSite[] = [];
  /** The place of the work-item, or of its group, within the part of the range that is running. */
  readonly position = [0, 1, 2].map(() => this.code.register('b32'));
  /** The bytes of local and of private memory. */
  readonly bytes = { local: 0, private: 0 };
  readonly groupSize: number;
  readonly program: Program;
  private readonly inputs: number;
  private readonly reporters = new Map<number, { label: string; site: Register; evidence: Register[] }>();

  constructor({ program, bands }: Compiled) {
    this.program = program;
    this.inputs = bands.length;
    this.groupSize = program.local ? volumeOf(program.local) : 1;
  }

  special(name: string): Register {
    return this.code.invariant(name, () => this.code.op('mov.u32', `%${name}`));
  }

  /** A linear id and the number of them, by the names of special registers. */
  place(id: string, size: string): [Register, Register] {
    const { code } = this;
    const [x, y, z] = AXES.map((axis) => this.special(`${id}.${axis}`));
    const [width, height, depth] = AXES.map((axis) => this.special(`${size}.${axis}`));
    const linear = code.op('mad.lo.u32', code.op('mad.lo.u32', z, height, y), width, x);
    return [linear, code.op('mul.lo.u32', code.op('mul.lo.u32', depth, height), width)];
  }

  parameter(offset: number, bank = 'b32'): Register {
    return this.code.invariant(offset, () => this.code.op(`ld.param.${bank}`, `[launch+${offset}]`));
  }

  count(axis: number): Register {
    return this.parameter(Parameter.counts + 4 * axis);
  }

  input(input: number, type: Type): Register {
    return this.number(inputAt(input), type);
  }

  private number(offset: number, type: Type): Register {
    return this.parameter(offset + NUMBER[type as 'f64'], bankOf(type));
  }

  id({ name, type }: Value): Register {
    const { code } = this;
    if (name === 'localId') return convert(code, this.special('tid.x'), 'u32', type);
    const axis = 'XYZ'.indexOf(name.at(-1)!);
    return combine(
      code,
      'add',
      type,
      this.number(originAt(axis), type),
      convert(code, this.position[axis], 'u32', type),
    );
  }

  lengthOf({ length }: KernelArray): Register {
    return length.op === 'const'
      ? this.code.constant(length.number, 'u32')
      : this.input(length.number, 'u32');
  }

  /** An address in local memory has 32 bits, and any other 64. */
  baseOf(array: KernelArray): Register {
    const { code, bytes } = this;
    const { space, slot } = array;
    if (space === 'global') return this.parameter(baseAt(this.inputs, slot), 'b64');
    return code.invariant(array, () => {
      const offset = bytes[space];
      const width = space === 'local' ? 'u32' : 'u64';
      bytes[space] += paddedBytes(array);
      return code.op(`add.${width}`, code.op(`mov.${width}`, `${space}Memory`), offset);
    });
  }

  /** Gives the number of a site, which is the same for each copy of its code. */
  siteOf(kind: FaultKind, value: Value): number {
    const known = this.sites.findIndex((site) => site.kind === kind && site.value === value);
    return known + 1 || this.sites.push({ kind, value });
  }

  /** Ends the thread with a fault, which the f64s from `describe` say more about. */
  failIf(condition: string | undefined, site: number, describe: () => Register[] = () => []): void {
    const { code } = this;
    const stub = code.cold(() => {
      const numbers = describe();
      const evidence = numbers.length > 0 ? numbers : [code.constant(0, 'f64')];
      const known = this.reporters.get(evidence.length);
      const reporter = known ?? {
        label: code.label(),
        site: code.register('b32'),
        evidence: evidence.map(() => code.register('b64')),
      };
      code.emit('mov.b32', reporter.site, site);
      evidence.forEach((number, at) => code.emit('mov.b64', reporter.evidence[at], number));
      if (known) return code.jump(known.label);
      this.reporters.set(evidence.length, reporter);
      code.place(reporter.label);
      this.report(reporter.site, reporter.evidence);
    });
    code.jump(stub, condition);
  }

  /** A thread that exits is not waited for, by a barrier or by the lanes of its warp. */
  private report(site: Register, evidence: Register[]): void {
    const { code } = this;
    const claim = this.inRecord(FaultRecord.site);
    const owner = code.op('ld.relaxed.gpu.global.u32', claim);
    code.if(code.op('setp.eq.u32', owner, 0), () => {
      const mailbox = this.parameter(Parameter.mailbox, 'b64');
      code.emit('atom.global.cas.b32', owner, claim, 0, site);
      code.if(code.op('setp.eq.u32', owner, 0), () => {
        code.emit('st.global.u32', `[${mailbox}+${Mailbox.fault}]`, site);
        code.emit('mov.b32', owner, site);
      });
    });
    code.emit(`@${code.op('setp.ne.u32', owner, site)} exit`);
    const rank = this.rank(this.program.local ? this.special('tid.x') : 0);
    // Millions of work-items may be at fault, and most need not queue up to say so.
    const best = code.op('ld.relaxed.gpu.global.u32', this.inRecord(FaultRecord.evidence + 4));
    code.emit(`@${code.op('setp.gt.u32', best, rank)} exit`);
    evidence
      .flatMap((number) => code.split(number))
      .forEach((half, at) => this.note(this.inRecord(FaultRecord.evidence + 8 * at), rank, half));
    code.emit('exit');
  }

  /** Greater for a work-item that comes earlier in the part. */
  rank(localId: Operand): Register {
    const { code } = this;
    const [x, y, z] = this.position;
    const row = code.op('mad.lo.u32', z, this.count(1), y);
    const place = code.op('mad.lo.u32', row, this.count(0), x);
    return code.op('not.b32', code.op('mad.lo.u32', place, this.groupSize, localId));
  }

  /** Offers an entry of the fault record. */
  note(address: string, rank: Register, data: Register): void {
    this.code.emit('red.global.max.u64', address, this.code.op('mov.b64', `{${data}, ${rank}}`));
  }

  inRecord(offset: number): string {
    return `[${this.parameter(Parameter.scratch, 'b64')}+${offset}]`;
  }

  /** Makes a loop's code that, every so many passes, ends the thread if any other is at fault. */
  lookout(): () => void {
    const { code } = this;
    const passes = code.op('mov.b32', 0);
    return () => {
      code.emit('add.u32', passes, passes, 1);
      code.if(code.op('setp.eq.u32', code.op('and.b32', passes, 1023), 0), () => {
        const site = code.op('ld.relaxed.gpu.global.u32', this.inRecord(FaultRecord.site));
        code.emit(`@${code.op('setp.ne.u32', site, 0)} exit`);
      });
    };
  }
}
