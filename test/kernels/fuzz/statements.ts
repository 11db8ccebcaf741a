// Random statements. Work-items share only what barriers or updates keep in order, so the result is one and the same.
import { ADAPTS, both, Expressions, F32, F64, rounded, text } from './expressions.ts';

export const TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  Int32Array,
  Float32Array,
  Float64Array,
];

/** Each work-item has this many elements of each output to itself. */
export const OWN_ELEMENTS = 2;

export function lines(statements) {
  return text(statements.map(({ code }) => code).join('\n'), statements.map(({ plain }) => plain).join('\n'));
}

export class Statements extends Expressions {
  /** `{ name, width, index() }`: the arrays that a work-item can store to. */
  targets = [];
  /** The labels of the loops around this point. */
  loops = [];
  leave = () => both`return;`;
  names = 0;

  name(prefix) {
    return `${prefix}${this.names++}`;
  }

  anyWidth() {
    return this.single ? this.random.pick([ADAPTS, ADAPTS, F32, F32, F64]) : ADAPTS;
  }

  widthOf(Type) {
    return !this.single ? ADAPTS : Type === Float32Array ? F32 : Type === Float64Array ? F64 : ADAPTS;
  }

  scoped(build) {
    const saved = [this.variables, this.arrays, this.targets].map((list) => [list, list.length]);
    const result = build();
    for (const [list, length] of saved) list.length = length;
    return result;
  }

  sequence(depth, most = 3) {
    return lines(Array.from({ length: 1 + this.random.below(most) }, () => this.statement(depth)));
  }

  block(depth) {
    return this.scoped(() => both`{\n${this.sequence(depth)}\n}`);
  }

  statement(depth) {
    const simple = [
      () => this.declaration(),
      () => this.assignment(),
      () => this.assignment(),
      () => this.store(),
      () => this.store(),
    ];
    const rare = () =>
      this.oneOf(
        () => this.privateArray(),
        () => this.tally(),
        () => this.jump(),
        () => this.jump(),
      );
    if (depth <= 0) return this.oneOf(...simple, rare);
    return this.oneOf(
      ...simple,
      rare,
      () => this.branch(depth),
      () => this.branch(depth),
      () => this.loop(depth),
      () => this.loop(depth),
      () => (this.chance(0.4) ? this.cases(depth) : rare()),
    );
  }

  declaration() {
    const value = this.chance(0.3) ? this.literal() : this.number(3);
    const [name, constant] = [this.name('v'), this.chance(0.25)];
    this.variables.push({ name, width: value.width, constant });
    return both`${constant ? 'const' : 'let'} ${name} = ${value};`;
  }

  assignment() {
    const { pick } = this.random;
    const changeable = this.variables.filter(({ constant }) => !constant);
    if (changeable.length === 0) return this.declaration();
    const { name, width } = pick(changeable);
    let value = this.chance(0.3) ? this.literal() : this.number(2);
    if (value.width > width) value = this.inWidth(value, width);
    const operator = pick(['', '', '+', '+', '-', '*', '^', '>>>', '%']);
    const statement = this.chance(0.15)
      ? both`${name}${pick(['++', '--'])};`
      : both`${name} ${operator}= ${width === F32 && !/[>^]/.test(operator) ? rounded(value) : value};`;
    return width === F32
      ? text(statement.code, `${statement.plain} ${name} = Math.fround(${name});`)
      : statement;
  }

  store() {
    if (this.targets.length === 0) return this.assignment();
    const target = this.random.pick(this.targets);
    const element = this.load(target, target.index());
    const value = this.number(3);
    const operator = this.random.pick(['', '', '', '+', '-', '*']);
    if (!operator) return both`${element} = ${value};`;
    const sum = this.operation([element, value], (a, b) => both`${a} ${operator} ${b}`);
    return text(`${element.code} ${operator}= ${value.code};`, `${element.plain} = ${sum.plain};`);
  }

  privateArray() {
    const [name, Type, length] = [this.name('p'), this.random.pick(TYPES), String(3 + this.random.below(6))];
    const array = { name, width: this.widthOf(Type), length };
    const constantsOnly = this.chance(0.5);
    this.targets.push({
      ...array,
      index: () => (constantsOnly ? text(String(this.random.below(3))) : this.index(array, 1)),
    });
    if (!constantsOnly) this.arrays.push(array);
    const value = this.number(1);
    const first = this.load(array, text('1'));
    const variable = this.name('v');
    this.variables.push({ name: variable, width: array.width });
    return both`const ${name} = new ${Type.name}(${length}); ${first} = ${value}; let ${variable} = ${first};`;
  }

  tally() {
    const index = this.index({ length: 'tally.length' }, 1);
    const element = this.load({ name: 'tally' }, index);
    return this.oneOf(
      () => both`${element}${this.random.pick(['++', '--'])};`,
      () => both`${element} += ${this.number(2)} | 0;`,
      () =>
        both`Atomics.${this.random.pick(['add', 'sub'])}(tally, ${text(index.code, `at(tally, ${index.plain})`)}, ${this.number(2)});`,
    );
  }

  jump() {
    const { pick } = this.random;
    const inLoop = this.loops.length > 0 && this.chance(0.8);
    const jump = inLoop
      ? both`${pick(['break', 'continue'])} ${this.chance(0.3) ? pick(this.loops) : ''};`
      : this.leave();
    return this.chance(0.3)
      ? both`if (${this.test(1)}) {\n${this.store()}\n${jump}\n}`
      : both`if (${this.test(1)}) ${jump}`;
  }

  branch(depth) {
    const first = both`if (${this.test(2)}) ${this.block(depth - 1)}`;
    return this.chance(0.5) ? first : both`${first} else ${this.block(depth - 1)}`;
  }

  cases(depth) {
    const heads = ['case 0', 'case 1', 'default', 'case 3'].filter(() => this.chance(0.75));
    const subject = both`${this.number(2)} & 3`;
    const bodies = heads.map(
      (head) => both`${head}: ${this.block(depth - 1)} ${this.chance(0.7) ? 'break;' : ''}`,
    );
    return both`switch (${subject}) {\n${lines(bodies)}\n}`;
  }

  loop(depth) {
    const [counter, label] = [this.name('k'), this.name('loop')];
    const limit = this.oneOf(
      () => text(String(this.random.below(5))),
      () => text('few'),
      () => text('(few + 17)'),
      () => both`(${this.number(2)} & 7)`,
    );
    const start = this.chance(0.7) ? text('0') : both`(${this.number(1)} & 3)`;
    return this.scoped(() => {
      this.variables.push({ name: counter, width: ADAPTS, constant: true, counts: true });
      const centre = this.random.pick(this.ids);
      const also = this.chance(0.25) ? both` && ${this.test(1)}` : '';
      this.loops.push(label);
      const body = this.block(depth - 1);
      this.loops.pop();
      return this.oneOf(
        () =>
          both`${label}: for (let ${counter} = ${start}; ${counter} < ${limit}${also}; ${counter}++) ${body}`,
        () => both`${label}: for (let ${counter} = 0; ${counter} + 2 <= ${limit}; ${counter} += 2) ${body}`,
        () =>
          both`${label}: for (let ${counter} = ${limit}; ${counter} > 0; ${counter} ${this.random.pick(['-= 1', '>>= 1', '>>>= 2', `= Math.floor(${counter} / 3)`])}) ${body}`,
        () =>
          both`${label}: for (let ${counter} = ${centre}; ${counter} <= ${centre} + ${limit}; ${counter}++) ${body}`,
        () =>
          both`${label}: for (let ${counter} = 0; ${counter} * ${counter} < ${limit}; ${counter}++) ${body}`,
        () => both`{ let ${counter} = ${limit}; ${label}: while (${counter}--${also}) ${body} }`,
        () => both`{ let ${counter} = ${start}; ${label}: do ${body} while (++${counter} < ${limit}); }`,
      );
    });
  }

  /** A function of two numbers, inside the kernel. */
  helper() {
    const [name, width, widths] = [this.name('f'), this.anyWidth(), [this.anyWidth(), this.anyWidth()]];
    const { leave, variables, targets } = this;
    // A call may be repeated in the plain text, so it has no effects.
    this.targets = [];
    this.tally = () => this.assignment();
    this.variables = variables.map((variable) => ({ ...variable, constant: true }));
    this.variables.push({ name: 'a', width: widths[0] }, { name: 'b', width: widths[1] });
    this.leave = () => both`return ${this.inWidth(this.number(2), width)};`;
    const body = this.scoped(() => both`${this.sequence(1)}\n${this.leave()}`);
    Object.assign(this, { leave, variables, targets });
    delete this.tally;
    this.helpers.push({ name, width, widths });
    return both`const ${name} = (a, b) => {\n${body}\n};`;
  }

  /** Passes a value round the work-group, between barriers. */
  exchange(width) {
    const barrier = text('item.barrier();', 'yield;');
    const name = this.name('v');
    const swap = both`shared[item.localId] = ${this.number(2)}; ${barrier}\n${name} = shared[${this.position(1)} % item.localSize]; ${barrier}`;
    const first = this.inWidth(this.literal(), width);
    this.variables.push({ name, width });
    const counter = this.name('k');
    const repeated = () =>
      both`for (let ${counter} = 0; ${counter} < few + 17; ${counter} += 9) {\n${swap}\n${this.block(1)}\n}`;
    return both`let ${name} = ${first};\n${this.oneOf(
      () => swap,
      repeated,
      () => both`if (few > 1) {\n${swap}\n}`,
      () => both`if (item.groupId & 1) {\n${swap}\n} else ${this.block(1)}`,
      () =>
        both`for (let ${counter} = 0; ; ${counter}++) {\n${swap}\nif (${counter} >= few) break;\n${this.block(1)}\n}`,
    )}`;
  }
}
