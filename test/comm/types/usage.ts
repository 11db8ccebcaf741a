// Ordinary use needs no `any` and no cast, and plain misuse does not compile. It is type-checked, never run.
import {
  alloc,
  ANY_SOURCE,
  ANY_TAG,
  free,
  init,
  NO_RANK,
  type Cartesian,
  type Communicator,
  type Message,
  type SharedArray,
  type TypedArray,
} from 'tsmpi';

/** Compiles only if `value` has that type, and is not `any`. */
declare function is<Expected>(): <T extends Expected>(
  value: T,
  ...proof: 0 extends 1 & T ? [never] : [Expected] extends [T] ? [] : [never]
) => void;

const world = await init();
const isRoot = world.rank === 0;
type Floats = Float64Array<ArrayBuffer>;
const floats = new Float64Array(4);
const inHeap = alloc(Float64Array, 4);
declare const anyFloats: Float64Array;
declare const maybeInto: Floats | undefined;
interface Row {
  name: string;
  score: number;
}
declare const row: Row;
declare const rows: Row[];

export async function messages(): Promise<void> {
  is<Floats>()(inHeap);
  free(inHeap);
  is<unknown>()(await world.recv(ANY_SOURCE, { tag: ANY_TAG, signal: AbortSignal.timeout(5) }));
  is<Row>()(await world.recv<Row>(0));
  is<Floats>()(await world.recv(0, { into: floats }));
  is<Float64Array>()(await world.recv<Float64Array>(0, { into: maybeInto }));
  is<Message<Row>>()(await world.recvMessage<Row>(0));
  is<Floats>()((await world.recvMessage(0, { into: floats })).data);
  is<number>()((await world.probe(0)).byteLength);
  is<number | undefined>()(world.tryProbe(0)?.source);
  is<number | undefined>()(await world.sendrecv(1, 0, NO_RANK));
  is<Floats | undefined>()(await world.sendrecv(floats, 0, 0, { into: inHeap }));
  await world.sendrecv(floats, 0, 0, { into: anyFloats });
  await world.sendrecv(anyFloats.subarray(1), 0, 0, { into: floats, tag: undefined });
  await world.sendrecv<string>('a', 0, 0);
}

export async function broadcasts(): Promise<void> {
  is<number>()(await world.broadcast(1));
  is<string>()(await world.broadcast(isRoot ? 'text' : ''));
  is<string>()(await world.broadcast(isRoot ? 'text' : undefined));
  is<number>()(await world.broadcast(isRoot ? 42 : null));
  is<Row>()(await world.broadcast(isRoot ? row : undefined, { root: 0 }));
  is<Row>()(await world.broadcast<Row>(undefined));
  is<'fast' | 'slow'>()(await world.broadcast<'fast' | 'slow'>('fast'));
  is<Floats>()(await world.broadcast(isRoot ? floats : undefined));
  is<Floats>()(await world.broadcast(undefined, { into: floats }));
  is<Floats>()(await world.broadcast(floats, { into: maybeInto }));
  is<Row>()(await world.permute(row, [1, 0]));
  is<Floats>()(await world.permute(floats, Int32Array.of(1, 0), { into: inHeap }));
}

export async function reductions(): Promise<void> {
  is<number>()(await world.allreduce(1, 'sum'));
  is<bigint>()(await world.allreduce(1n, 'xor'));
  is<boolean>()(await world.allreduce(true, 'all'));
  is<number>()(await world.allreduce(1, Math.max));
  is<number>()(await world.allreduce(1, (a, b) => a + b));
  is<string>()(await world.allreduce('x', (a, b) => a + b));
  is<string>()(await world.scan(`${world.rank}`, (a, b) => a + b));
  is<number[]>()(await world.allreduce([1], (a, b) => [...a, ...b]));
  is<Row>()(await world.allreduce(row, (a, b) => (a.score < b.score ? b : a)));
  is<{ n: number }>()(await world.allreduce({ n: 1 }, (a, b) => ({ n: a.n + b.n })));
  is<Set<number>>()(await world.allreduce(new Set([1]), (a, b) => new Set([...a, ...b])));
  is<{ value: number; index: number }>()(await world.allreduce({ value: 1, index: 0 }, 'minloc'));
  is<Floats>()(await world.allreduce(floats, 'sum', { into: inHeap }));
  is<Floats>()(await world.allreduce(floats, 'sum', { into: maybeInto }));
  is<Float64Array>()(await world.allreduce(anyFloats, 'sum', { into: floats }));
  is<Float64Array>()(await world.allreduce(floats, 'sum', { into: anyFloats }));
  is<Floats>()(await world.allreduce(floats, (a, b) => a.map((x, i) => x + b[i])));
  is<Floats | undefined>()(await world.reduce(floats, 'sum', { root: 1, into: isRoot ? floats : undefined }));
  is<number | undefined>()(await world.exscan(1, 'sum'));
  is<Floats>()(await world.reduceScatter(floats, 'max', { into: inHeap }));
  await world.reduceScatter(floats, 'max', { into: anyFloats });
  // @ts-expect-error: no such operator
  await world.allreduce(1, 'mean');
  // @ts-expect-error: `into` is of another type
  await world.allreduce(floats, 'sum', { into: new Int32Array(4) });
}

export async function parts(): Promise<void> {
  is<number[] | undefined>()(await world.gather(1));
  is<string[] | undefined>()(await world.gather('a', { root: 1 }));
  is<Floats[] | undefined>()(await world.gather(floats));
  is<Floats | undefined>()(await world.gather(floats, { into: inHeap }));
  is<Floats | undefined>()(await world.gather(floats, { into: isRoot ? inHeap : undefined }));
  is<Row[]>()(await world.allgather(row));
  is<Floats>()(await world.allgather(floats, { into: inHeap }));
  is<Floats | Floats[]>()(await world.allgather(floats, { into: maybeInto }));
  await world.allgather(floats, { into: anyFloats });
  await world.allgather(anyFloats, { into: floats });
  is<Row>()(await world.scatter(isRoot ? rows : undefined));
  is<number>()(await world.scatter(isRoot ? [1, 2] : []));
  is<Floats>()(await world.scatter(isRoot ? floats : undefined, { into: inHeap }));
  is<Floats>()(await world.scatter(isRoot ? [floats, floats] : undefined, { into: maybeInto }));
  is<Floats>()(await world.scatter(undefined, { into: floats }));
  is<Row[]>()(await world.exchange(rows));
  is<Floats[]>()(await world.exchange(floats));
  is<Floats[]>()(await world.exchange([floats, floats]));
  is<Floats>()(await world.exchange([floats, floats], { into: inHeap }));
  is<Floats | Floats[]>()(await world.exchange(floats, { into: maybeInto }));
}

export async function sortsAndFarm(): Promise<void> {
  is<Floats>()(await world.sort(floats, { compare: (a, b) => b - a }));
  is<Row[]>()(await world.sort(rows, { compare: (a, b) => a.score - b.score }));
  is<{ keys: Floats; values: Row[] }>()(await world.sortByKey(floats, rows));
  is<number[] | undefined>()(await world.map(rows, ({ score }, index) => score + index));
  is<string[] | undefined>()(await world.map(isRoot ? rows : [], (item) => Promise.resolve(item.name)));
  is<number[] | undefined>()(await world.map(isRoot ? floats : undefined, Math.sqrt));
}

export async function communicators(): Promise<void> {
  is<Communicator>()(await world.split(1, 0));
  is<Communicator | undefined>()(await world.split(isRoot ? 0 : undefined));
  const grid = await world.cartesian([0, 0], { periodic: [true, false] });
  is<Cartesian>()(grid);
  is<number>()(grid.block(10, { axis: 1 }).count + grid.block(10, 0).start + grid.shift(0, 1).dest);
  is<number>()(await grid.allreduce(grid.coords[0], 'sum'));
}

export async function sharedArrays(): Promise<void> {
  const array = await world.sharedArray(Float64Array, 8, { block: 2 });
  is<Floats>()(await array.get(0, 2));
  is<number>()(await array.fetchAdd(0, 1));
  is<number>()(await array.reduce((a, b) => a + b, { start: 1 }));
  is<number>()((await array.reduce('maxloc')).index);
  await array.put(0, anyFloats);
  await array.put(0, [1, 2]);
  await array.prefixReduce('sum', { into: array });
  await array.sort({ compare: (a, b) => b - a });
  const big = await world.sharedArray(BigInt64Array, 8);
  is<bigint>()(await big.fetchAdd(0, 1n));
  // @ts-expect-error: a number is not a bigint
  await big.fetchAdd(0, 1);
  const named: [SharedArray, SharedArray<Float64Array>] = [array, array];
  await named[1].put(0, floats);
}

/** Helpers that users write over any type. */
export async function generic<A extends TypedArray, T>(array: A, value: T, add: (a: T, b: T) => T) {
  const total: A = await world.allreduce(array, 'sum', { into: array });
  const sum: T = await world.allreduce(value, add);
  const all: T[] = await world.allgather(value);
  const first: T = await world.broadcast(value);
  const next: T | undefined = await world.sendrecv(value, 0, 0);
  return [total, sum, all, first, next];
}

export async function chosenAtRunTime(): Promise<void> {
  for (const Type of [Int32Array, Float32Array, BigInt64Array]) {
    await world.allreduce(alloc(Type, 4), 'sum', { into: new Type(4) });
    await world.sharedArray(Type, 4);
  }
}
