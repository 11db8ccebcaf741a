// Our worker for plain values, communicators, shared arrays and the task farm. values.py mirrors it.
import { serve } from '../workers/worker.ts';
import { timeCalls, type Timing } from './timing.ts';
import { everyone, total, world } from './world.ts';

interface Request extends Timing {
  value: string;
}

type Call = () => Promise<unknown>;

const { rank, size } = world;
const record = (i: number): object => ({ id: i + rank, name: `item ${i}`, weight: i / 2, tags: [1, 2, 3] });
const count = (length: number): number[] => Array.from({ length }, (_, i) => i);

const VALUES: Record<string, (length: number) => unknown> = {
  number: () => rank + 0.5,
  object: () => record(7),
  records: (length) => count(length).map(record),
  numbers: (length) => count(length).map((i) => i + rank + 0.5),
  string: (length) => 'x'.repeat(length + rank),
};

function valueCall({ op, value, length }: Request): Call | undefined {
  const data = VALUES[value]?.(length);
  const parts = count(size).map(() => VALUES[value]?.(length));
  const items = count(length);
  async function ping(): Promise<unknown> {
    await world.send(data, 1);
    return await world.recv(1);
  }
  async function pong(): Promise<void> {
    await world.send(await world.recv(0), 0);
  }
  const calls: Record<string, Call> = {
    'ping-pong': rank === 0 ? ping : rank === 1 ? pong : async () => {},
    sendrecv: () => world.sendrecv(data, (rank + 1) % size, (rank + size - 1) % size),
    broadcast: () => world.broadcast(data),
    allreduce: () => world.allreduce(rank + 0.5, 'sum'),
    scan: () => world.scan(rank + 0.5, 'sum'),
    gather: () => world.gather(data),
    allgather: () => world.allgather(data),
    scatter: () => world.scatter(parts),
    exchange: () => world.exchange(parts),
    split: async () => (await world.split(rank % 2, -rank))!.rank,
    dup: async () => (await world.dup()).rank,
    map: () => world.map(items, (item) => 2 * item),
  };
  return calls[op];
}

/** Each rank works on the block of the next. */
async function sharedArrayCall({ op, length }: Request): Promise<Call> {
  const shared = await world.sharedArray(Float64Array, length * size);
  const sums = await world.sharedArray(Float64Array, length * size);
  const ones = new Float64Array(length).fill(1);
  const start = ((rank + 1) % size) * length;
  shared.local.fill(rank + 1);
  await world.barrier();
  const calls: Record<string, Call> = {
    get: async () => (await shared.get(start, length))[length - 1],
    put: () => shared.put(start, ones),
    fetchAdd: () => shared.fetchAdd(start, 0),
    reduce: () => shared.reduce('sum'),
    prefixReduce: async () => {
      await shared.prefixReduce('sum', { into: sums });
      return sums.local[length - 1];
    },
  };
  return calls[op];
}

function digest(value: unknown): number {
  if (typeof value === 'number') return value;
  if (typeof value === 'string') return value.length;
  return Object.values(value ?? {}).reduce((sum: number, each, i) => sum + digest(each) * ((i % 5) + 1), 0);
}

await serve<Request>(async (request) => {
  const call = valueCall(request) ?? (await sharedArrayCall(request));
  async function run(calls: number): Promise<void> {
    for (let i = 0; i < calls; i++) await call();
  }
  return { value: await timeCalls(everyone, { run }, request), check: await total(digest(await call())) };
}, rank === 0);
