// What all the code of one kernel shares: its inputs, its arrays' addresses and its way out at a fault.
import type { FaultKind } from '../faults.ts';
import type { KernelArray, Value } from '../language/ir.ts';
import {
  Assembler,
  branch,
  i32,
  Local,
  withNumber,
  type Code,
  type Instruction,
  type WasmType,
} from './code.ts';
import { Field } from './control-block.ts';
import { lowBitsOf } from './convert.ts';
import { scalarType, type Lanes, type Mask, type Strip } from './lanes.ts';
import { isVarying } from './shapes.ts';
import { space } from './space.ts';

/** One place at which the code can stop. The function returns its number, counting from 1. */
export interface FaultSite {
  readonly kind: FaultKind;
  readonly value: Value | undefined;
  readonly width: number;
  /** Whether the active lanes are left in the control block. Otherwise all are active. */
  readonly masked: boolean;
  /** The form in which the offending operand is left in the control block. */
  readonly evidence: Pick<Lanes, 'type' | 'stride'> | undefined;
}

/** Keeps arrays apart by as much as a strip may read past one's end. */
export const MARGIN = 128;

export function aligned(bytes: number): number {
  return Math.ceil(bytes / 16) * 16;
}

export class Frame {
  readonly code = new Assembler();
  /** Runs once for each call. */
  readonly prologue = new Assembler();
  readonly faults: FaultSite[] = [];
  /** The number of the fault, and the block whose end deals with it. */
  readonly fault = this.outer('i32');
  faultExit: Instruction | undefined;
  private readonly invariants = new Map<unknown, Code>();
  private readonly control = space().control;
  /** The type of the address of a global array. Everything else is within reach of an i32. */
  readonly pointer = space().wide ? 'i64' : 'i32';

  outer(type: WasmType): Local {
    const local = new Local(type);
    local.outer = true;
    return local;
  }

  /** A value that is worked out once for each call. */
  invariant(key: unknown, type: WasmType, make: () => Code): Code {
    let known = this.invariants.get(key);
    if (!known) {
      const value = make();
      const local = this.outer(type);
      this.prologue.set(local, value);
      this.invariants.set(key, (known = local));
    }
    return known;
  }

  addressOf(field: number): number {
    return this.control + field;
  }

  load(type: WasmType, field: number): Code {
    return withNumber(`${type}.load`, this.addressOf(field), i32(0));
  }

  store(type: WasmType, field: number, value: Code): void {
    this.code.emit(withNumber(`${type}.store`, this.addressOf(field), i32(0), value));
  }

  field(type: WasmType, field: number): Code {
    return this.invariant(field, type, () => this.load(type, field));
  }

  /** A whole f64 of the control block, as 32 bits. */
  wholeField(field: number): Code {
    return this.invariant(`whole ${field}`, 'i32', () => lowBitsOf(this.field('f64', field)));
  }

  /** A store that makes V8 compute a value by this point. */
  pin(local: Local): Code {
    return withNumber(`${local.type}.store`, this.addressOf(Field.sink), i32(0), local);
  }

  /** The length of an array as a u32. */
  lengthOf({ length }: KernelArray): Code {
    return length.op === 'const' ? i32(length.number) : this.wholeField(Field.inputs + 8 * length.number);
  }

  /** Ends the call if `condition` holds, leaving what JavaScript needs to say why. */
  failIf(condition: Code, kind: FaultKind, strip: Strip, mask: Mask, value?: Value, evidence?: Lanes): void {
    const { code } = this;
    const form = evidence && { type: evidence.type, stride: evidence.stride };
    const number = this.faults.push({ kind, value, width: strip.width, masked: !!mask, evidence: form });
    code.if(condition, () => {
      evidence?.parts.forEach((part, at) => {
        this.store(
          isVarying(evidence.stride) ? 'v128' : scalarType(evidence.type),
          Field.evidence + 16 * at,
          part,
        );
      });
      if (mask) this.store('i32', Field.activeLanes, strip.bits(mask));
      code.set(this.fault, i32(number));
      code.emit(branch(this.faultExit!));
    });
  }
}
