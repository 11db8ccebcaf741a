// Each operation on typed arrays. arrays.c and arrays.py make the same calls.
import { alloc, type ArrayType, type Communicator, type TypedArray } from 'tsmpi';

export interface ArrayInput {
  op: string;
  /** NumPy's name for the element type. */
  type: string;
  /** The length of the longer of the input and the output. */
  length: number;
  memory: 'alloc' | 'ordinary';
  into: boolean;
}

export type Outcome = TypedArray | TypedArray[] | undefined | void;

export interface ArrayCall {
  input: TypedArray;
  output: TypedArray;
  call: () => Promise<Outcome>;
}

const TYPES: Record<string, ArrayType<TypedArray>> = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

export function arrayCall(comm: Communicator, { op, type, length, memory, into }: ArrayInput): ArrayCall {
  const { rank, size } = comm;
  const create = (n: number): TypedArray => (memory === 'alloc' ? alloc(TYPES[type], n) : new TYPES[type](n));
  const part = Math.max(1, Math.floor(length / size));
  const whole = part * size;
  const lengths: Record<string, number[]> = {
    reduceScatter: [whole, part],
    gather: [part, whole],
    allgather: [part, whole],
    scatter: [whole, part],
    exchange: [whole, whole],
  };
  const [input, output] = (lengths[op] ?? [length, length]).map(create);
  const options = { into: into ? output : undefined };
  const joined = { into: output };
  const inPlace = { into: into ? input : undefined };
  const next = Array.from({ length: size }, (_, i) => (i + 1) % size);
  const partner = rank ^ 1;

  async function ping(): Promise<Outcome> {
    await comm.send(input, partner);
    return await comm.recv<TypedArray>(partner, options);
  }
  async function pong(): Promise<Outcome> {
    const received = await comm.recv<TypedArray>(partner, options);
    await comm.send(received, partner);
    return received;
  }

  const calls: Record<string, ArrayCall['call']> = {
    'ping-pong': partner === size ? async () => {} : rank < partner ? ping : pong,
    barrier: () => comm.barrier(),
    broadcast: () => comm.broadcast(input, inPlace),
    reduce: () => comm.reduce(input, 'sum', options),
    allreduce: () => comm.allreduce(input, 'sum', options),
    scan: () => comm.scan(input, 'sum', options),
    exscan: () => comm.exscan(input, 'sum', options),
    reduceScatter: () => comm.reduceScatter(input, 'sum', options),
    gather: () => comm.gather(input, options),
    allgather: () => (into ? comm.allgather(input, joined) : comm.allgather(input)),
    scatter: () => comm.scatter(input, options),
    exchange: () => (into ? comm.exchange(input, joined) : comm.exchange(input)),
    permute: () => comm.permute(input, next, options),
  };
  return { input, output, call: calls[op] };
}
