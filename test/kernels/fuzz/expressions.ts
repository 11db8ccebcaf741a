// Random expressions. Each has the kernel's text, and the text of plain JavaScript that must give the same number.

export const ADAPTS = 0;
export const F32 = 1;
export const F64 = 2;

const LITERALS = [
  0, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 33, 100, 255, 256, 1000, 65535, 1664525, 16777217, 2147483647,
  2147483648, 4294967295, 2654435761, 0.5, 0.1, 1.5, 2.5, 1e-3, 1e10, 1e300, -1, -2, -7, -128, -0.5,
  -2147483648,
];
const RARE_LITERALS = ['-0', 'NaN', 'Infinity', '-Infinity', '5e-324', '9007199254740992'];

export function text(code, plain = code, width = ADAPTS) {
  return { code, plain, width };
}

/** Fills the holes of a template with texts, strings and numbers. */
export function both(strings, ...parts) {
  const fill = (side) => String.raw({ raw: strings }, ...parts.map((part) => part[side] ?? part));
  return text(fill('code'), fill('plain'));
}

export function withWidth(expression, width) {
  return { ...expression, width };
}

export function rounded(expression) {
  return text(expression.code, `Math.fround(${expression.plain})`, expression.width);
}

export class Expressions {
  /** `{ name, width, constant, counts }`, where `counts` marks a loop's counter. */
  variables = [];
  /** `{ name, width, length }`, where `length` is a text. */
  arrays = [];
  helpers = [];

  constructor(random, single, ids) {
    this.random = random;
    this.single = single;
    this.ids = ids;
  }

  chance(probability) {
    return this.random.next() < probability;
  }

  oneOf(...choices) {
    return this.random.pick(choices)();
  }

  /** Operands in the width of the widest, and a result that is rounded to it. */
  operation(operands, build) {
    const width = Math.max(...operands.map((operand) => operand.width));
    if (width !== F32) return withWidth(build(...operands), width);
    return withWidth(rounded(build(...operands.map(rounded))), width);
  }

  /** An expression as one of just that width. */
  inWidth(expression, width) {
    if (expression.width === width) return expression;
    if (width === ADAPTS) return both`(${expression} | 0)`;
    return withWidth(both`${width === F32 ? 'Math.fround' : 'Number'}(${expression})`, width);
  }

  literal() {
    const { pick, below } = this.random;
    return both`(${this.chance(0.05) ? pick(RARE_LITERALS) : this.chance(0.4) ? below(6) : pick(LITERALS)})`;
  }

  leaf() {
    const { pick } = this.random;
    const variable = () => {
      const { name, width } = pick(this.chance(0.5) ? this.variables.slice(-3) : this.variables);
      return text(name, name, width);
    };
    return this.oneOf(
      () => this.literal(),
      variable,
      variable,
      () => text(pick(this.ids)),
    );
  }

  /** A whole number of modest size, such as an index is made of. */
  position(depth) {
    const { pick, below } = this.random;
    const counters = this.variables.filter(({ counts }) => counts).map(({ name }) => name);
    if (depth <= 0) return text(pick([...this.ids, ...counters, ...counters, 'side', String(below(5))]));
    const [a, b] = [this.position(depth - 1), this.position(depth - 2)];
    return this.oneOf(
      () => both`(${a} + ${b})`,
      () => both`(${a} * ${pick([2, 3, 4, 'side'])} + ${b})`,
      () => both`(${a} % side)`,
      () => both`Math.floor(${a} / side)`,
      () => both`((${a} / ${pick([2, 16, 40, 'side'])}) | 0)`,
      () => both`Math.max(${a} - ${below(3)}, 0)`,
      () => both`Math.min(${a} + 1, side - 1)`,
      () => both`(${a} > 0 ? ${a} - 1 : side)`,
      () => both`(${a} === side ? 0 : ${a} + 1)`,
      () => both`(${a} & ${pick([3, 15, 63, '(side - 1)'])})`,
      () => both`(${a} >> ${pick([1, 4, 5])})`,
      () => a,
    );
  }

  index({ length }, depth) {
    if (this.chance(0.02)) return this.chance(0.5) ? this.number(depth) : both`(${this.position(2)} - 1)`;
    const position = () => this.position(this.random.below(3));
    return this.oneOf(
      () => both`(${position()} % ${length})`,
      () => both`Math.min(${position()}, ${length} - 1)`,
      () => both`((${this.number(depth)} >>> 0) % ${length})`,
      () => (length.startsWith('in') ? position() : text(String(this.random.below(3)))),
      () => (length.startsWith('in') ? both`(${length} - 1 - ${position()})` : both`(${position()} & 1)`),
    );
  }

  load(array, index) {
    return text(
      `${array.name}[${index.code}]`,
      `${array.name}[at(${array.name}, ${index.plain})]`,
      array.width,
    );
  }

  number(depth) {
    if (depth <= 0 || this.chance(0.1)) return this.leaf();
    const { pick } = this.random;
    const next = () => this.number(depth - 1);
    const arithmetic = (operators) =>
      this.operation([next(), next()], (a, b) => both`(${a} ${pick(operators)} ${b})`);
    const load = () => {
      const array = pick(this.arrays);
      return this.load(array, this.index(array, depth - 1));
    };
    return this.oneOf(
      () => arithmetic(['+', '-', '*']),
      () => arithmetic(['+', '-', '*']),
      () => arithmetic(['+', '/', '%']),
      () => both`(${next()} ${pick(['&', '|', '^', '<<', '>>', '>>>'])} ${next()})`,
      () => both`(${next()} ${pick(['| 0', '>>> 0', '& 255', '>> 3'])})`,
      () =>
        this.oneOf(
          () => both`Math.imul(${next()}, ${next()})`,
          () => both`Math.clz32(${next()})`,
          () => both`(~${next()})`,
        ),
      () =>
        this.operation(
          [next()],
          (a) =>
            both`${pick(['-', 'Math.abs', 'Math.floor', 'Math.ceil', 'Math.trunc', 'Math.round', 'Math.sqrt', 'Math.sign'])}(${a})`,
        ),
      () => this.operation([next(), next()], (a, b) => both`Math.${pick(['min', 'max'])}(${a}, ${b})`),
      () => this.operation([next(), next()], (a, b) => both`(${this.test(depth - 1)} ? ${a} : ${b})`),
      () =>
        this.operation([this.leaf(), this.leaf()], (a, b) =>
          pick([both`(${a} < ${b} ? ${a} : ${b})`, both`(${a} < ${b} ? ${b} : ${a})`]),
        ),
      () =>
        this.oneOf(
          () => both`(+${this.test(depth - 1)})`,
          () => this.shortCircuit(next(), next()),
        ),
      () => withWidth(both`Math.fround(${next()})`, this.single ? F32 : ADAPTS),
      () => (this.helpers.length > 0 ? this.call(pick(this.helpers), depth) : this.position(2)),
      () => this.position(2),
      load,
      load,
    );
  }

  shortCircuit(a, b) {
    const width = Math.max(a.width, b.width);
    const result = withWidth(both`(${a} ${this.random.pick(['&&', '||'])} ${b})`, width);
    return width === F32 ? rounded(result) : result;
  }

  call({ name, widths, width }, depth) {
    const [a, b] = widths.map((own) => this.inWidth(this.number(depth - 1), own));
    return withWidth(both`${name}(${a}, ${b})`, width);
  }

  test(depth) {
    const { pick } = this.random;
    const compare = (operands) => {
      const [a, b] =
        Math.max(...operands.map(({ width }) => width)) === F32 ? operands.map(rounded) : operands;
      return both`(${a} ${pick(['<', '<=', '>', '>=', '===', '!==', '<', '>'])} ${b})`;
    };
    if (depth <= 0) return compare([this.leaf(), this.leaf()]);
    return this.oneOf(
      () => compare([this.number(depth), this.number(depth - 1)]),
      () => compare([this.position(1), this.position(0)]),
      () => compare([this.leaf(), this.leaf()]),
      () =>
        both`(${this.test(depth - 1)} ${pick(['&&', '||', '&&', '||', '===', '!=='])} ${this.test(depth - 1)})`,
      () => both`(!${this.chance(0.5) ? this.test(depth - 1) : this.number(depth - 1)})`,
    );
  }
}
