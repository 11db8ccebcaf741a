// Makes a random kernel and launch from a seed, and holds the device to what plain JavaScript computes.
import { alloc, kernel, local } from '../../../index.ts';
import { seeded } from '../../support/random.ts';
import { ADAPTS, both, text } from './expressions.ts';
import { lines, OWN_ELEMENTS, Statements, TYPES } from './statements.ts';

const INPUT_LENGTH = 40_000;
const ODD_NUMBERS = [
  0,
  -0,
  1,
  -1,
  0.5,
  -2.5,
  255.5,
  2 ** 31,
  -(2 ** 31),
  2 ** 32 + 5,
  1e20,
  1e-40,
  NaN,
  Infinity,
  -Infinity,
];
const REDUCERS = {
  min: [Infinity, Math.min],
  max: [-Infinity, Math.max],
  xor: [0, (a, b) => a ^ b],
  any: [false, (a, b) => a || Boolean(b)],
  sum: [0, (a, b) => a + b],
};

function randomRange({ pick, below }) {
  const local = pick([
    undefined,
    undefined,
    undefined,
    [16],
    [32],
    [48],
    [7],
    [20],
    [8, 4],
    [16, 2],
    [5, 3, 2],
  ]);
  const shape = () => pick([[1 + below(150)], [130 + below(99)], [70, 3], [3, 9], [33 + below(20), 2, 2]]);
  const global = local ? local.map((side) => side * (1 + below(3))) : shape();
  return { global, local };
}

/** The ids of the work-items of each group. */
function groupsOf({ global, local = [1, 1, 1] }) {
  const [[nx, ny = 1, nz = 1], [lx, ly = 1, lz = 1]] = [global, local];
  const groups = [];
  for (let globalId = 0; globalId < nx * ny * nz; globalId++) {
    const [x, y, z] = [globalId % nx, Math.floor(globalId / nx) % ny, Math.floor(globalId / nx / ny)];
    const [groupX, localX, localY] = [Math.floor(x / lx), x % lx, y % ly];
    const groupId = groupX + (nx / lx) * (Math.floor(y / ly) + (ny / ly) * Math.floor(z / lz));
    const localId = localX + lx * (localY + ly * (z % lz));
    const subGroup = { id: localId >> 4, lane: localId & 15 };
    (groups[groupId] ??= []).push({
      globalId,
      x,
      y,
      z,
      groupId,
      groupX,
      localId,
      localX,
      localY,
      subGroup,
      localSize: lx * ly * lz,
    });
  }
  return groups;
}

function randomSource(random, { range, single, op, types }) {
  const ids = ['item.globalId', 'item.globalId', 'item.x', 'item.y', 'item.z'];
  if (range.local)
    ids.push(
      ...['localId', 'localX', 'localY', 'groupId', 'groupX', 'subGroup.id', 'subGroup.lane'].map(
        (id) => `item.${id}`,
      ),
    );
  const writer = new Statements(random, single, ids);
  const width = (name) => writer.widthOf(types[name]);
  const count = range.global.reduce((a, b) => a * b);
  writer.variables.push(
    ...['side', 'few', 'scalar'].map((name) => ({ name, width: ADAPTS, constant: true })),
  );
  writer.arrays.push(
    ...['in0', 'in1', 'in2'].map((name) => ({ name, width: width(name), length: `${name}.length` })),
  );
  const statements = Array.from({ length: random.below(3) }, () => writer.helper());
  writer.targets.push(
    {
      name: 'out0',
      width: width('out0'),
      index: () => text(`item.globalId + ${count * random.below(OWN_ELEMENTS)}`),
    },
    {
      name: 'out1',
      width: width('out1'),
      index: () => text(`item.globalId * ${OWN_ELEMENTS} + ${random.below(OWN_ELEMENTS)}`),
    },
  );
  const finish = () =>
    op ? both`return ${writer.number(2)}${op === 'sum' ? ' >>> 0' : ''};` : both`return;`;
  const barriers = range.local && writer.chance(0.7);
  writer.leave = barriers ? () => text(';') : finish;
  for (let left = 1 + random.below(5); left > 0; left--) {
    statements.push(barriers && writer.chance(0.4) ? writer.exchange(width('shared')) : writer.statement(2));
  }
  writer.leave = finish;
  statements.push(writer.statement(1));
  writer.variables
    .slice(3)
    .slice(-4)
    .forEach(({ name }, at) => statements.push(both`kept[item.globalId * 4 + ${at}] = ${name};`));
  const body = lines([...statements, finish()]);
  const parameters = 'item, side, few, scalar, in0, in1, in2, out0, out1, kept, tally, shared = 0';
  return text(`(${parameters}) => {\n${body.code}\n}`, `function* (${parameters}) {\n${body.plain}\n}`);
}

function randomArray({ next, below, pick }, Type, length) {
  const odd = pick([0, 0.02, 0.3]);
  const scale = pick([4, 300, 1e10]);
  const pattern = Array.from({ length: 509 }, () =>
    next() < odd ? pick(ODD_NUMBERS) : below(2) ? (next() - 0.4) * scale : below(scale),
  );
  const array = new Type(length);
  for (let at = 0; at < length; at++) array[at] = pattern[at % pattern.length];
  return array;
}

class Fault extends Error {}

function at(array, index) {
  if (!Number.isInteger(index) || index < 0 || index >= array.length) throw new Fault();
  return index + 0;
}

function runPlain(source, range, op, args, Shared) {
  // oxlint-disable-next-line typescript/no-implied-eval
  const fn = new Function('at', `return ${source}`)(at);
  const [first, combine] = REDUCERS[op] ?? [undefined, () => undefined];
  let result = first;
  for (const items of groupsOf(range)) {
    const shared = new Shared(items.length);
    for (let running = items.map((item) => fn(item, ...args, shared)); running.length > 0;) {
      running = running.filter((steps) => {
        const { done, value } = steps.next();
        if (done) result = combine(result, value);
        return !done;
      });
    }
  }
  return result;
}

async function outcome(run) {
  try {
    return { result: await run() };
  } catch (error) {
    return { error };
  }
}

/** Gives `'agreed'`, `'both failed'`, or a report of the difference. */
export async function trial(queue, seed) {
  const random = seeded(seed);
  const { pick, below } = random;
  const range = randomRange(random);
  const count = range.global.reduce((a, b) => a * b);
  const [single, op] = [below(3) === 0, below(4) === 0 ? pick(Object.keys(REDUCERS)) : undefined];
  const types = Object.fromEntries(
    ['in0', 'in1', 'in2', 'out0', 'out1', 'shared'].map((name) => [name, pick(TYPES)]),
  );
  const source = randomSource(random, { range, single, op, types });
  const scalars = [
    pick([1, 5, 32, 37, 64]),
    below(4),
    pick([...ODD_NUMBERS, 3, 1000, -70_000, 2 ** 30, 0.3]),
  ];
  const arrays = [
    ...[types.in0, types.in1, types.in2].map((Type) => randomArray(random, Type, INPUT_LENGTH)),
    ...[types.out0, types.out1].map((Type) => randomArray(random, Type, count * OWN_ELEMENTS)),
    new Float64Array(count * 4),
    new (pick([Int32Array, Uint32Array, Uint8Array, Int16Array]))(7),
  ];
  const given = arrays.map((array) => (below(2) ? array.slice() : alloc(array.constructor, array.length)));
  given.forEach((array, slot) => array.set(arrays[slot]));

  const expected = await outcome(() =>
    runPlain(source.plain, range, op, [...scalars, ...arrays], types.shared),
  );
  // oxlint-disable-next-line typescript/no-implied-eval
  const compiled = kernel(new Function(`return ${source.code}`)(), { precision: single ? 'f32' : 'f64' });
  const args = [
    ...scalars,
    ...given,
    ...(range.local
      ? [
          local(
            types.shared,
            range.local.reduce((a, b) => a * b),
          ),
        ]
      : []),
  ];
  const actual = await outcome(() =>
    op ? queue.reduce(range, op, compiled, ...args) : queue.parallelFor(range, compiled, ...args),
  );

  const report = (problem) => {
    const launch = {
      range,
      single,
      op,
      scalars: scalars.map(String),
      types: Object.values(types).map(({ name }) => name),
    };
    return `seed ${seed}: ${problem}\n${JSON.stringify(launch)}\n${source.code}`;
  };
  if (expected.error && !(expected.error instanceof Fault))
    return report(`the plain text fails: ${expected.error.stack}`);
  if (expected.error)
    return /: index .* (out of range|not a whole)/.test(actual.error?.message)
      ? 'both failed'
      : report(`no fault: ${actual.error?.stack}`);
  if (actual.error) return report(actual.error.stack);
  if (!Object.is(actual.result, expected.result))
    return report(`${op} gave ${actual.result}, not ${expected.result}`);
  for (const [slot, array] of arrays.entries()) {
    const wrong = array.findIndex((value, index) => !Object.is(value, given[slot][index]));
    if (wrong >= 0) return report(`array ${slot} has ${given[slot][wrong]} at ${wrong}, not ${array[wrong]}`);
  }
  return 'agreed';
}
