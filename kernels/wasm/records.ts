// Keeps the locals that outlast a barrier in memory, in a record for each strip.
import { Local, withNumber, type Code } from './code.ts';

const SIZES = { i32: 4, f32: 4, i64: 8, f64: 8, v128: 16 };

export class Records {
  readonly bytes: number;
  private readonly offsets = new Map<Local, number>();
  private readonly record: Local;

  /** A strip runs each of `stretches` without a break. Its record, at `record`, starts with `reserved` bytes. */
  constructor(stretches: Code[][], record: Local, reserved: number, carried: Iterable<Local> = []) {
    this.record = record;
    let size = reserved;
    const locals = new Set([...carried, ...localsAcross(stretches)]);
    for (const local of [...locals].sort((a, b) => SIZES[b.type] - SIZES[a.type])) {
      this.offsets.set(local, size);
      size += SIZES[local.type];
    }
    this.bytes = Math.ceil(size / 16) * 16;
  }

  /** The same code with loads and stores for those locals. Branches refer to structures, so these change in place. */
  rewrite(code: Code): Code {
    const { offsets, record } = this;
    if (code instanceof Local)
      return offsets.has(code) ? withNumber(`${code.type}.load`, offsets.get(code)!, record) : code;
    const args = code.args.map((arg) => this.rewrite(arg));
    const { local, body } = code;
    if (local && offsets.has(local))
      return withNumber(`${local.type}.store`, offsets.get(local)!, record, args[0]);
    if (!body) return args.every((arg, at) => arg === code.args[at]) ? code : code.with(args);
    code.args.splice(0, args.length, ...args);
    code.body = body.map((statement) => this.rewrite(statement));
    return code;
  }
}

/** The locals that one stretch sets and another uses. */
function localsAcross(stretches: Code[][]): Local[] {
  const home = new Map<Local, number>();
  const across = new Set<Local>();
  const assigned = new Set<Local>();
  stretches.forEach((stretch, at) => {
    const visit = (code: Code): void => {
      if (code instanceof Local) {
        if (!home.has(code)) home.set(code, at);
        if (home.get(code) !== at && !code.outer) across.add(code);
        return;
      }
      if (code.local) {
        assigned.add(code.local);
        visit(code.local);
      }
      code.args.forEach(visit);
      code.body?.forEach(visit);
    };
    stretch.forEach(visit);
  });
  return [...across].filter((local) => assigned.has(local));
}
