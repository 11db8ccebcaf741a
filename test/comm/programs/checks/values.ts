// Plain values: each arrives equal and of the same type, or the sender is told which part cannot travel.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { ARRAY_TYPES, range, sample, shuffled } from './arrays.ts';

function cyclic() {
  const node = { name: 'a', list: [], map: new Map() };
  node.list.push(node);
  node.map.set(node, node.list);
  return node;
}

function nested(depth) {
  return range(depth).reduce((inner) => [inner], 'core');
}

function systemError() {
  try {
    readFileSync('/no/such/file');
  } catch (error) {
    return error;
  }
}

function holey(length) {
  const array = range(length);
  Reflect.deleteProperty(array, 1);
  return array;
}

const NUMBERS = [0, -0, -1, 0.1, 2 ** 31, -(2 ** 31) - 1, 2 ** 32, 2 ** 53, 1e300, 5e-324, NaN, -Infinity];
const TEXTS = ['', 'é', '日本語', '😀', '\0', '\ud800', 'a\udc00b', '\ufeff'].flatMap((text) =>
  [1, 12, 100, 200, 3000].map((count) => `${text}x`.repeat(count)),
);

const VALUES = [
  NUMBERS,
  TEXTS,
  [
    undefined,
    null,
    true,
    false,
    '',
    0n,
    -1n,
    2n ** 63n,
    2n ** 63n - 1n,
    -(2n ** 63n),
    -(2n ** 200n),
    [],
    {},
    [[]],
    [undefined],
  ],
  ARRAY_TYPES.flatMap((Type) => [new Type(0), sample(Type, 9, 1).subarray(2, 7)]),
  ARRAY_TYPES.map((Type) => ({ step: 1, part: sample(Type, 300, 1).subarray(3), none: new Type(0) })),
  [{ bytes: Buffer.from('text') }, Object.fromEntries(range(70_000, (index) => [`k${index}`, index]))],
  [Buffer.from('text'), Buffer.alloc(0), Uint8Array.of(1, 2, 3).buffer],
  [new DataView(Uint8Array.of(1, 2, 3, 4).buffer, 1, 2)],
  [new Date(1e12 + 1), new Date(-1), /a+\/b/giu, new Set([1, '1', {}]), new Map([[{ a: 1 }, new Set()]])],
  [new Error('plain'), new RangeError('range', { cause: new TypeError('cause') }), systemError()],
  [Object.assign(new SyntaxError('coded'), { code: 7, name: 'Renamed' })],
  [new Map([[1, 2]]), new Set(), new Date(0), /a/].map((value) => Object.assign(value, { unit: ['m'] })),
  [new AggregateError([new Error('inner')], 'several')],
  [holey(3), holey(100), Object.assign(range(100), { label: 'x' }), /(?<first>a)/.exec('a')],
  [{ a: undefined }, { 2: 'b', 1: 'a', '': 0 }, { toJSON: 1 }, { constructor: 'c' }, { length: 3 }],
  [{ hasOwnProperty: 1, 'a-b': 2, '"': 3, '\\': 4, '\n': 5, '\ufeffkey': 6 }],
  [JSON.parse('{"__proto__": {"polluted": true}}')],
  [Object.assign(Object.create(null), { bare: true })],
  [range(300, (index) => ({ [`shape${index}`]: index, id: index }))],
  [range(40, (index) => ({ 'a b': index, '"': 1, '\ufeff': 2, 7: 3, hasOwnProperty: 4 }))],
  [cyclic(), nested(500), 'long'.repeat(50_000), range(30_000, (index) => index / 3)],
].flat();

class Point {
  x = 1;
}

const CANNOT_TRAVEL = [
  [function solve() {}, /data .*function solve/],
  [{ a: [0, { b: () => 1 }] }, /data\.a\[1\]\.b .*function/],
  [Symbol('mark'), /Symbol\(mark\)/],
  [{ [Symbol('key')]: 1 }, /Symbol\(key\)/],
  [[new Point()], /data\[0\] .*Point/],
  [new Map([[1, new WeakMap()]]), /WeakMap/],
  [new Set([Promise.resolve()]), /Promise/],
  [new (class Table extends Map {})(), /Table/],
  [new (class List extends Array {})(), /List/],
  [new (class Vector extends Float64Array {})(2), /Vector/],
  [new (class Failure extends Error {})(), /Failure/],
  [Object.assign(new Error('holder'), { retry() {} }), /data\.retry/],
  [Object(1), /Number/],
  [new URL('file:///a'), /URL/],
  [range(3).values(), /cannot travel/],
  [nested(20_000), /nested/],
];

function assertArrived(actual, expected) {
  assert.deepEqual(actual, expected);
  if (expected instanceof Error) assert.equal(actual.stack, expected.stack);
  if (Object(expected) === expected) assert.notEqual(actual, expected, 'the result is a new value');
}

/** Each moves one value, and gives every copy that this rank should have of it. */
const CARRIERS = [
  async (comm, value, root) => [await comm.broadcast(comm.rank === root ? value : Point, { root })],
  async (comm, value, root) => (await comm.gather(value, { root })) ?? [],
  (comm, value) => comm.allgather(value),
  async (comm, value, root) => [await comm.scatter(Array(comm.size).fill(value), { root })],
  (comm, value) => comm.exchange(Array(comm.size).fill(value)),
  async (comm, value) => [await comm.permute(value, range(comm.size).reverse())],
  async (comm, value) => [await comm.allreduce(value, (_, later) => later)],
];

export async function values(world, random, effort) {
  const { rank, size } = world;
  const [next, previous] = [(rank + 1) % size, (rank + size - 1) % size];
  const local = (value) => (value instanceof Error ? world.broadcast(value) : value);
  for (const given of shuffled(random, VALUES).slice(0, effort * VALUES.length)) {
    // An error's stack may differ from host to host.
    const value = await local(given);
    assert.deepEqual(value, given);
    for (const form of [value, { inside: [value] }]) {
      assertArrived(await world.sendrecv(form, next, previous), form);
    }
    const copies = await random.pick(CARRIERS)(world, value, random.below(size));
    for (const copy of copies.slice(0, 3)) assertArrived(copy, value);
  }

  const large = { text: 'é'.repeat(200_000) };
  for (const carry of CARRIERS.slice(0, size > 8 ? 2 : undefined)) {
    for (const copy of await carry(world, large, random.below(size))) assertArrived(copy, large);
  }

  const common = { n: 1 };
  const [first, second, invalid] = await world.sendrecv([common, common, new Date(NaN)], next, previous);
  assert.ok(first === second && Number.isNaN(invalid.getTime()));
  assert.equal({}.polluted, undefined);

  // A value is taken when the call starts.
  const changing = { list: range(20_000) };
  const arriving = world.sendrecv(changing, next, previous);
  changing.list.length = 0;
  assert.equal((await arriving).list.length, 20_000);

  for (const [value, message] of CANNOT_TRAVEL) {
    await assert.rejects(world.send(value, next), message);
    await assert.rejects(world.allgather(value), message);
  }
  assert.equal(await world.sendrecv('next', next, previous), 'next', 'a refused value sends nothing');
}
