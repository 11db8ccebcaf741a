// Chooses how many work-items run side by side.
import { SUB_GROUP_SIZE } from '../kernel.ts';
import {
  contains,
  crossesLanes,
  isInteger,
  isPure,
  regionsOf,
  synchronises,
  volumeOf,
  walk,
  type Program,
  type Region,
  type Value,
} from '../language/ir.ts';
import type { Site } from '../language/source.ts';
import { isAlikeInAnyOrder, type Costs } from './occupancy.ts';
import { phasesOf, type Phases } from './phases.ts';
import { isVarying, Shapes } from './shapes.ts';

export interface Plan {
  /** The code for each width of strip, widest first. What one cannot run goes to the next. */
  readonly strips: Shapes[];
  readonly hasLoops: boolean;
  readonly phases?: Phases;
  /** Present if the choice between the strips and scalar code is also made as the kernel runs. */
  readonly costs?: Costs;
  /** Why the kernel runs one work-item at a time, if it does. */
  readonly whyScalar?: string;
  /** The places that vectors serve badly. */
  readonly obstacles: { site: Site; text: string }[];
}

/** How often a loop is taken to run. */
const PASSES = 10;
/** How much longer a loop runs if each lane leaves it in its own time. */
const DIVERGENCE = 1.2;
const MISPREDICTION = 20;
const NARROWEST = 4;

/** The widest strip that leaves little of such a row to scalar code. */
export function widthForRow(length: number): number {
  return [16, 8].find((width) => 8 * (length % width) <= length) ?? NARROWEST;
}

export function plan(program: Program, mostWidth = SUB_GROUP_SIZE): Plan {
  const { main, local } = program;
  const phases = local && phasesOf(program);
  const hasLoops = depthOf(main.body) > 0;
  const widest = new Shapes(program, SUB_GROUP_SIZE);
  const shapesAt = (width: number): Shapes => (width === widest.width ? widest : new Shapes(program, width));
  const vector = shapesAt(local ? widthInGroups(program) : Math.min(mostWidth, bestWidth(program, widest)));
  const obstacles: Plan['obstacles'] = [];
  const cost = costOf(main.body, vector, obstacles);
  const scalar = shapesAt(1);
  const mayLock = spins(program) && !contains(main, (value) => synchronises(value) || crossesLanes(value));
  if (local && !mayLock) return { strips: [vector], hasLoops, phases, obstacles };
  const whyScalar = mayLock
    ? 'a loop on Atomics may be waiting for another work-item'
    : cost > costOf(main.body, scalar, [])
      ? 'moving single lanes would cost more than vector arithmetic saves'
      : undefined;
  if (whyScalar) return { strips: [scalar], hasLoops, whyScalar, obstacles };
  return { strips: [vector, scalar], hasLoops, obstacles, costs: costsOfPasses(program, vector, scalar) };
}

function costsOfPasses(program: Program, vector: Shapes, scalar: Shapes): Costs | undefined {
  const regions = [program.main.body];
  let diverges = false;
  walk(program.main, (loop) => {
    if (loop.kind !== 'loop') return;
    regions.push(loop.body);
    diverges ||= vector.divergent.has(loop.end) || vector.thinned.has(loop.end);
  });
  if (!diverges || !isAlikeInAnyOrder(program)) return undefined;
  const own = (region: Region, shapes: Shapes): number => Math.round(8 * costOf(region, shapes, [], 0));
  return new Map(
    regions.map((region) => [region, { scalar: own(region, scalar), vector: own(region, vector) }]),
  );
}

function depthOf({ body }: Region): number {
  let deepest = 0;
  for (const statement of body) {
    if (statement.kind === 'value') continue;
    deepest = Math.max(
      deepest,
      Number(statement.kind === 'loop') + Math.max(...regionsOf(statement).map(depthOf)),
    );
  }
  return deepest;
}

/** A lane that holds a lock would wait for the lanes that want it. */
function spins({ main }: Program): boolean {
  let found = false;
  walk(main, (loop) => {
    found ||=
      loop.kind === 'loop' && contains(loop, ({ op, name }) => op === 'update' && /xchange|load/.test(name));
  });
  return found;
}

/** Strips are sub-groups if the kernel can tell. Otherwise it is best that each lies within a row of the group. */
function widthInGroups({ main, local }: Program): number {
  if (contains(main, (value) => crossesLanes(value) || value.op === 'signal' || value.op === 'wait'))
    return SUB_GROUP_SIZE;
  const row = local![0] === volumeOf(local!) && local![0] > SUB_GROUP_SIZE ? SUB_GROUP_SIZE : local![0];
  return [SUB_GROUP_SIZE, 8, NARROWEST].find((width) => row % width === 0) ?? SUB_GROUP_SIZE;
}

/** Wider strips hide more latency and share more scalar work, until their values no longer fit in the registers. */
function bestWidth({ main }: Program, shapes: Shapes): number {
  const registers = (value: Value): number =>
    !isVarying(shapes.strideOf(value)) ? 0 : value.type === 'f64' ? 2 : 1;
  let [operations, loads, wide, carried] = [0, 0, 0, 0];
  walk(main, (statement) => {
    if (statement.kind === 'value') {
      operations += Math.min(1, registers(statement));
      wide += registers(statement) >> 1;
      if (statement.op === 'load') loads += Math.min(1, registers(statement));
    } else if (statement.kind === 'loop') {
      carried = Math.max(
        carried,
        statement.head.values.reduce((sum, value) => sum + registers(value), 0),
      );
    }
  });
  // A long sum of loads keeps few values at a time, unlike a long formula.
  const formula = operations - 3 * loads;
  // An update after a search, as in k-means, is often for one lane, but goes through them all.
  const scatters = carried > 0 && contains(main, ({ op, args }) => op === 'update' && registers(args[0]) > 0);
  const pressure = Math.max(
    carried,
    scatters ? 3 : 0,
    (formula > 60 ? 3 : formula > 20 || loads > 4 ? 2 : 1) * (wide > operations / 3 ? 2 : 1),
  );
  return pressure <= 2 ? 16 : pressure <= 4 ? 8 : NARROWEST;
}

/** Roughly the instructions that a work-item takes. */
function costOf({ body }: Region, shapes: Shapes, obstacles: Plan['obstacles'], passes = PASSES): number {
  let cost = 0;
  for (const statement of body) {
    if (statement.kind === 'value') {
      cost += costOfValue(statement, shapes, obstacles);
      continue;
    }
    const inner = regionsOf(statement).reduce(
      (sum, region) => sum + costOf(region, shapes, obstacles, passes),
      0,
    );
    const divergent = shapes.divergent.has(statement.end);
    const control = (divergent ? 4 + 2 * statement.end.values.length : 0) / 4 + 1 / shapes.width;
    if (statement.kind !== 'loop') {
      cost += inner + control;
      continue;
    }
    if (divergent)
      obstacles.push({ site: statement.site, text: 'lanes leave this loop apart, and wait for the last' });
    // Scalar code mispredicts the end of a loop whose length varies.
    if (shapes.width === 1 && passes > 0) cost += MISPREDICTION;
    cost += (inner + control) * passes * (divergent ? DIVERGENCE : 1);
  }
  return cost;
}

function costOfValue(value: Value, shapes: Shapes, obstacles: Plan['obstacles']): number {
  const { op, array, args, type } = value;
  const lanes = type === 'f64' || args[0]?.type === 'f64' ? 2 : 4;
  if (!array || op === 'clear') {
    const weight = op === 'div' || op === 'sqrt' || op === 'rem' ? 5 : 1;
    const share =
      isPure(value) && !isVarying(shapes.strideOf(value)) ? shapes.width : Math.min(lanes, shapes.width);
    // Vectors divide integers as floats.
    return (weight > 1 && isInteger(type) && share === 4 ? 2 * weight : weight) / share;
  }
  const weight = op === 'update' ? 4 : 2;
  const stride = isInteger(args[0].type) || shapes.strideOf(args[0]) === 0 ? shapes.strideOf(args[0]) : NaN;
  const together = array.space === 'private' ? stride === 0 : stride === 1;
  if (shapes.width === 1 || together) return weight / Math.min(lanes, shapes.width);
  if (stride === 0 && op === 'load') return weight / shapes.width;
  obstacles.push({
    site: value.site!,
    text: `neighbouring work-items do not use neighbouring elements of ${array.name}, so this goes lane by lane`,
  });
  return weight + (isVarying(stride) || op !== 'load' ? 1.5 : 0);
}
