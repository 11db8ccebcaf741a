// Lays a call's input and `into` out in memory, and checks every byte around them afterwards.
import assert from 'node:assert/strict';
import { bytesOf } from '../../../../system/typed-array.ts';
import { assertSameArray, HOMES, joined } from './arrays.ts';

export function pickPlacement(random) {
  const home = () => random.pick(['ordinary', 'ordinary', 'alloc', 'alloc', 'alloc', 'shared']);
  return {
    home: home(),
    intoHome: home(),
    into: random.pick(['none', 'none', 'apart', 'apart', 'in place', 'earlier', 'later']),
    spare: random.pick([0, 0, 5]),
    margin: random.pick([0, 3, 16]),
  };
}

function fenced(home, Type, length) {
  const arena = HOMES[home](Type, length);
  bytesOf(arena).fill(0x35);
  return arena;
}

/** `expected` is an array, a list of them that `into` joins, or `undefined`. */
export function place(placement, data, expected) {
  const { home, intoHome, spare, margin } = placement;
  const Type = data.constructor;
  const whole = Array.isArray(expected) ? joined(Type, expected) : expected;
  const intoLength = (whole ?? data).length + spare;
  const shift = 1 + (data.length >> 2);
  const inputAt = margin + (placement.into === 'earlier' ? shift : 0);
  const intoAt = margin + (placement.into === 'later' ? shift : 0);
  const end = Math.max(inputAt + data.length, intoAt + intoLength) + margin;
  const arena = fenced(home, Type, end);
  const intoArena = placement.into === 'apart' ? fenced(intoHome, Type, end) : arena;
  const input = arena.subarray(inputAt, inputAt + data.length);
  input.set(data);
  let into = placement.into === 'none' ? undefined : intoArena.subarray(intoAt, intoAt + intoLength);
  if (placement.into === 'in place' && intoLength === data.length) into = input;
  const images = new Map([arena, intoArena].map((array) => [array, array.slice()]));
  if (into && whole) images.get(intoArena).set(whole, intoAt);

  function check(result) {
    if (expected === undefined) assert.equal(result, undefined);
    else if (into) assertFilled(result, into, whole);
    else assertNew([result].flat(), [expected].flat(), arena);
    for (const [array, image] of images) assertSameArray(array, image, 'the memory around the call');
    // The call has settled, so no peer may still be reading these.
    for (const array of images.keys()) bytesOf(array).fill(0x5a);
  }
  return { input, into, check };
}

function assertFilled(result, into, whole) {
  assertSameArray(result, whole, 'the result');
  if (whole.length === into.length) assert.ok(result === into, '`into` itself is returned');
  assert.ok(
    result.buffer === into.buffer && result.byteOffset === into.byteOffset,
    'the result is in `into`',
  );
}

function assertNew(results, expected, arena) {
  assert.equal(results.length, expected.length);
  for (const [index, result] of results.entries()) {
    assertSameArray(result, expected[index], `result ${index}`);
    assert.ok(result.buffer instanceof ArrayBuffer, 'a result is an ordinary array');
    assert.equal(result.buffer.byteLength, result.byteLength, 'a result has its buffer to itself');
  }
  const buffers = new Set([arena, ...results].map(({ buffer }) => buffer));
  assert.equal(buffers.size, results.length + 1, 'results alias nothing');
}
