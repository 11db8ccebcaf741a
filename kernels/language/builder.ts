// Turns assignments and control flow into single-assignment form, as the translator goes through a function.
import { errorAt } from './errors.ts';
import { fold } from './fold.ts';
import { constant, isFloating, Value, type Label, type Op, type Region, type Type } from './ir.ts';
import {
  CONFLICT,
  joinTags,
  scalar,
  UNDEFINED,
  Width,
  type Operand,
  type Scalar,
  type Tag,
  type Variable,
} from './operands.ts';
import type { Site } from './source.ts';

/** The operand of each variable, by slot; `undefined` before its declaration has run. */
type State = (Operand | undefined)[];

/** A label whose jumps are still being collected. */
export interface Target {
  readonly label: Label;
  /** The state on entry to the construct. Variables declared later do not outlive it. */
  readonly entry: State;
  readonly arrivals: { state: State; args: Value[] }[];
}

/** What earlier passes over the kernel have learnt about its variables. A pass that learns more is repeated. */
export interface Facts {
  /** What all the assignments to a variable have in common. */
  readonly types: Map<string, { tag: Tag; width: number }>;
  /** For each loop, the variables that it assigns out of sight: in a function that it calls, or as elements. */
  readonly hidden: Map<string, Set<string>>;
  /** The variables that may come round a loop as `undefined`, each after the key of that loop. */
  readonly unset: Set<string>;
}

export class Builder {
  region: Region = { body: [] };
  /** Whether control can reach the end of the current region. */
  live = true;
  /** Whether something learnt in this pass makes its result out of date. */
  stale = false;
  state: State = [];
  readonly variables: Variable[] = [];
  /** The values that are `undefined` on some path. */
  readonly maybeUndefined = new Set([UNDEFINED.value]);
  private readonly facts: Facts;
  /** The loops around this point, each with the number of variables that are older than it. */
  private readonly loops: { key: string; slots: number; changing: Variable[] }[] = [];

  constructor(facts: Facts) {
    this.facts = facts;
  }

  add(value: Value): Value {
    this.region.body.push(value);
    return value;
  }

  pure(op: Op, type: Type, args: Value[], name = ''): Value {
    const value = new Value(op, type, args);
    value.name = name;
    const known = args.every((arg) => arg.op === 'const');
    const folded = known
      ? fold(
          value,
          args.map((arg) => arg.number),
        )
      : undefined;
    return folded === undefined ? this.add(value) : constant(folded, type === 'bool' ? type : 'f64');
  }

  convert(value: Value, type: Type): Value {
    return value.type === type ? value : this.pure('convert', type, [value]);
  }

  /** The operand as a number of a width that is at least its own. */
  widen(operand: Scalar, width: number): Value {
    const rounds = width === Width.f32 && operand.width === Width.adapts && operand.tag !== 'boolean';
    return rounds ? this.convert(operand.value, 'f32') : operand.value;
  }

  declare(key: string, isConstant: boolean, once = false): Variable {
    const variable = { key, slot: this.state.length, constant: isConstant, once };
    this.state.push(undefined);
    this.variables[variable.slot] = variable;
    return variable;
  }

  assign(variable: Variable, operand: Operand): Operand {
    for (const { key, slots, changing } of this.loops) {
      if (variable.slot >= slots || changing.includes(variable) || variable.once) continue;
      this.facts.hidden.set(key, (this.facts.hidden.get(key) ?? new Set<string>()).add(variable.key));
      this.stale = true;
    }
    if (operand.kind !== 'scalar' || operand.tag === 'undefined')
      return (this.state[variable.slot] = operand);
    const known = this.facts.types.get(variable.key);
    const tag = joinTags(known?.tag ?? 'undefined', operand.tag);
    const width = Math.max(known?.width ?? 0, operand.width);
    if (known && (known.tag !== tag || known.width !== width)) this.stale = true;
    this.facts.types.set(variable.key, { tag, width });
    // A variable's tag matters only where paths meet.
    return (this.state[variable.slot] = scalar(this.widen(operand, width), operand.tag, width));
  }

  /** Runs `build` with a variable that has no name, and gives what that holds afterwards. */
  withResult(key: string, build: (result: Variable) => void): Operand {
    const result = this.declare(key, false, true);
    this.assign(result, UNDEFINED);
    build(result);
    const operand = this.state[result.slot]!;
    this.state.length = result.slot;
    return operand;
  }

  jump(target: Target): void {
    if (!this.live) return;
    const args: Value[] = [];
    target.arrivals.push({ state: this.state.slice(), args });
    this.region.exit = { label: target.label, args };
    this.live = false;
  }

  /** Builds into a region of its own. */
  nested(build: () => void): Region {
    const outer = this.region;
    const region = (this.region = { body: [] });
    this.live = true;
    build();
    this.region = outer;
    return region;
  }

  block(build: (end: Target) => void): void {
    const end = this.target();
    const body = this.branch(end, () => build(end));
    if (end.arrivals.length === 1 && body.exit?.label === end.label) {
      // Without a jump past its end, the block is only its statements, and constants stay known.
      for (const statement of body.body) this.region.body.push(statement);
      this.state = end.arrivals[0].state.slice(0, end.entry.length);
      this.live = true;
    } else {
      this.region.body.push({ kind: 'block', body, end: end.label });
      this.arrive(end);
    }
  }

  if(test: Value, buildTrue: () => void, buildFalse: () => void = () => {}): void {
    const end = this.target();
    const whenTrue = this.branch(end, buildTrue);
    const whenFalse = this.branch(end, buildFalse);
    this.region.body.push({ kind: 'if', test, whenTrue, whenFalse, end: end.label });
    this.arrive(end);
  }

  /** A loop that repeats until a jump leaves it. `assigned` are the variables that it plainly assigns. */
  loop(key: string, assigned: Variable[], site: Site, build: (end: Target) => void): void {
    const hidden = this.facts.hidden.get(key);
    const older = this.variables.slice(0, this.state.length);
    const changing = older.filter((variable) => assigned.includes(variable) || hidden?.has(variable.key));
    const end = this.target();
    const head: Label = { values: [] };
    const carried = changing.filter(({ slot }) => this.state[slot]?.kind === 'scalar');
    const initial = carried.map(({ slot }) => (this.state[slot] as Scalar).value);
    const body = this.nested(() => {
      for (const variable of changing) {
        const { slot } = variable;
        if (this.state[slot])
          this.state[slot] = carried.includes(variable)
            ? this.phi(head, slot, [this.state[slot] as Scalar])
            : CONFLICT;
      }
      carried.forEach((variable, at) => {
        if (this.facts.unset.has(key + variable.key)) this.maybeUndefined.add(head.values[at]);
      });
      this.loops.push({ key, slots: older.length, changing });
      build(end);
      this.loops.pop();
      if (!this.live) return;
      const args = carried.map(({ slot }) => {
        const next = this.state[slot];
        if (next?.kind === 'scalar') return next.value;
        throw errorAt(
          site,
          'a variable holds an array or function that changes in this loop: use const',
          TypeError,
        );
      });
      carried.forEach((variable, at) => {
        if (!this.maybeUndefined.has(args[at]) || this.maybeUndefined.has(head.values[at])) return;
        this.facts.unset.add(key + variable.key);
        this.stale = true;
      });
      this.region.exit = { label: head, args };
    });
    this.region.body.push({ kind: 'loop', head, initial, body, end: end.label, site });
    this.arrive(end);
  }

  private target(): Target {
    return { label: { values: [] }, entry: this.state.slice(), arrivals: [] };
  }

  private branch(end: Target, build: () => void): Region {
    this.state = end.entry.slice();
    return this.nested(() => {
      build();
      this.jump(end);
    });
  }

  private phi(label: Label, slot: number, arriving: Scalar[]): Scalar {
    const value = new Value('phi', 'f64');
    if (arriving.some((operand) => this.maybeUndefined.has(operand.value))) this.maybeUndefined.add(value);
    label.values.push(value);
    const { key } = this.variables[slot];
    if (!this.facts.types.has(key)) this.facts.types.set(key, { tag: 'undefined', width: Width.adapts });
    const { tag, width } = this.facts.types.get(key)!;
    return scalar(value, tag, width);
  }

  /** Continues after a construct, with a phi for each variable that its paths may have changed. */
  private arrive({ label, entry, arrivals }: Target): void {
    this.live = arrivals.length > 0;
    this.state = entry.map((before, slot) => {
      const arriving = arrivals.map(({ state }) => state[slot] ?? UNDEFINED);
      if (arrivals.every(({ state }) => state[slot] === before)) return before;
      const [first] = arriving;
      const visible = first.kind === 'scalar' ? isFloating(first.value) : first.kind !== 'list';
      if (visible && arriving.every((operand) => operand === first)) return first;
      if (!arriving.every((operand) => operand.kind === 'scalar')) return CONFLICT;
      arrivals.forEach(({ args }, at) => args.push(arriving[at].value));
      return this.phi(label, slot, arriving);
    });
  }
}
