// Makes a program's PTX module: the kernel's body, within what finds its work-items and gathers their results.
import { SUB_GROUP_SIZE } from '../../kernel.ts';
import type { Compiled } from '../../language/compile.ts';
import { walk, type Program } from '../../language/ir.ts';
import { baseAt, slotsOf } from '../layout.ts';
import { plan, type Plan } from '../plan.ts';
import type { Register } from './code.ts';
import { withCopies } from './counters.ts';
import { Emitter } from './emitter.ts';
import { AXES, Frame, type FaultSite } from './frame.ts';
import { Group } from './groups.ts';
import { Total } from './total.ts';

export const ENTRY = 'run';
/** The threads of a block, unless it is one work-group. */
export const BLOCK_SIZE = 256;
/** A thread that loops over a short kernel runs so many work-items in a row, so that their loads are under way together. */
const UNROLLED = { copies: 8, statements: 24 };

export interface Generated {
  readonly ptx: string;
  readonly plan: Plan;
  readonly sites: FaultSite[];
  readonly sharedBytes: number;
  /** Whether a block may hold several work-groups, one at each `tid.y`. */
  readonly packs: boolean;
  /** Whether threads go on in steps of the grid, so that what a block does at its start and end is done seldom. */
  readonly loops: boolean;
}

export function generate(compiled: Compiled): Generated {
  const { program, bands } = compiled;
  const { local, arrays, reduction } = program;
  const frame = new Frame(compiled);
  const { code, groupSize } = frame;
  const own = plan(compiled);
  const packs =
    !own.barriers && groupSize % SUB_GROUP_SIZE === 0 && !arrays.some(({ space }) => space === 'local');
  const threads = !local ? BLOCK_SIZE : packs ? Math.max(groupSize, BLOCK_SIZE) : groupSize;
  const group = local && new Group(frame, own);
  const total = reduction && new Total(frame, threads);
  const workItem = (): void => {
    const emitter = new Emitter({
      frame,
      plan: own,
      input: (input, type) => frame.input(input, type),
      baseOf: (array) => frame.baseOf(array),
      result: (term) => total!.add(term),
      synchronise: (call, args, mask) => group!.synchronise(call, args, mask),
    });
    if (group) group.emit((mask) => emitter.emit(program.main, mask), !!reduction);
    else emitter.emit(program.main);
  };
  const axes = [0, 1, 2].map(
    (axis) => new Axis(frame, axis, !local ? AXES[axis] : packs && axis === 0 ? 'y' : ''),
  );
  const used = axes.filter((_, axis) => axis === 0 || (!program.flat && bands[axis].max > 1));
  for (const axis of axes) axis.start(used.includes(axis));
  const loops = !!total || own.copies.size > 0;
  if (loops) {
    const row = (): void => axes[0].loop(workItem, isShort(program) ? UNROLLED.copies : 1);
    withCopies(
      frame,
      own.copies,
      used.slice(1).reduce((inner, axis) => () => axis.loop(inner, 1), row),
    );
    total?.deliver();
  } else {
    for (const axis of used) axis.leaveIfBeyond();
    workItem();
  }

  const ptx = [
    '.version 6.3',
    '.target sm_70',
    '.address_size 64',
    '.extern .shared .align 16 .b8 localMemory[];',
    `.visible .entry ${ENTRY}(.param .align 16 .b8 launch[${baseAt(bands.length, slotsOf(program))}])`,
    `.maxntid ${threads}, 1, 1`,
    '{',
    ...(frame.bytes.private > 0 ? [`  .local .align 16 .b8 privateMemory[${frame.bytes.private}];`] : []),
    code.text(),
    '}\n',
  ].join('\n');
  const sharedBytes = Math.max(frame.bytes.local, total ? 8 * threads : 0);
  return { ptx, plan: own, sites: frame.sites, sharedBytes, packs, loops };
}

function isShort({ main, local }: Program): boolean {
  let size = local ? Infinity : 0;
  walk(main, ({ kind }) => (size += kind === 'loop' ? Infinity : 1));
  return size <= UNROLLED.statements;
}

/** A thread's way along one axis of the part. */
class Axis {
  private readonly frame: Frame;
  private readonly axis: number;
  /** The side of the block that lies along this axis, if a block is more than one step. */
  private readonly side: string;
  private readonly position: Register;

  constructor(frame: Frame, axis: number, side: string) {
    this.frame = frame;
    this.axis = axis;
    this.side = side;
    this.position = frame.position[axis];
  }

  /** The steps in so many blocks, by the name of a special register. */
  private steps(blocks: string): Register {
    const { frame, side } = this;
    const count = frame.special(`${blocks}.${AXES[this.axis]}`);
    return side ? frame.code.op('mul.lo.u32', count, frame.special(`ntid.${side}`)) : count;
  }

  start(used = true): void {
    const { frame, side, position } = this;
    if (used)
      frame.code.emit('add.u32', position, this.steps('ctaid'), side ? frame.special(`tid.${side}`) : 0);
    else frame.code.emit('mov.b32', position, 0);
  }

  private isWithin(position: Register): Register {
    return this.frame.code.op('setp.lt.u32', position, this.frame.count(this.axis));
  }

  leaveIfBeyond(): void {
    if (this.side) this.frame.code.emit(`@!${this.isWithin(this.position)} ret`);
  }

  /** Goes on in steps of the whole grid. */
  loop(body: () => void, copies: number): void {
    const { position } = this;
    const { code } = this.frame;
    const step = this.steps('nctaid');
    this.start();
    for (const run of new Set([copies, 1])) {
      code.while(
        () => this.isWithin(code.op('mad.lo.u32', step, run - 1, position)),
        () => {
          for (let copy = 0; copy < run; copy++) {
            body();
            code.emit('add.u32', position, position, step);
          }
        },
      );
    }
  }
}
