// Every call that takes typed arrays, with random arguments, several at a time and on several communicators.
import { inspect } from 'node:util';
import { seeded } from '../../../support/random.ts';
import {
  ARRAY_TYPES,
  blockIn,
  joined,
  operatorsOf,
  pickLength,
  range,
  reducedSamples,
  sample,
  shuffled,
} from './arrays.ts';
import { pickPlacement, place } from './placement.ts';

/** Each gives this rank's input, its expected result, and the call. */
const CALLS = {
  allreduce: ({ comm, op, own, reduced }) => [
    own,
    reduced(comm.size),
    (data, into) => comm.allreduce(data, op, { into }),
  ],
  reduce: ({ comm, op, root, own, reduced }) => [
    own,
    comm.rank === root ? reduced(comm.size) : undefined,
    (data, into) => comm.reduce(data, op, { root, into }),
  ],
  scan: ({ comm, op, own, reduced }) => [
    own,
    reduced(comm.rank + 1),
    (data, into) => comm.scan(data, op, { into }),
  ],
  exscan: ({ comm, op, own, reduced }) => [
    own,
    comm.rank > 0 ? reduced(comm.rank) : undefined,
    (data, into) => comm.exscan(data, op, { into }),
  ],
  reduceScatter: ({ comm, op, own, reduced }) => [
    own,
    blockIn(reduced(comm.size), comm.size, comm.rank),
    (data, into) => comm.reduceScatter(data, op, { into }),
  ],
  /** The first rank's even elements and the last one's odd ones: associative, and far from commutative. */
  'allreduce by a function': ({ comm, part, length }) => {
    const weave = (a, b) => a.map((value, index) => (index % 2 ? b[index] : value));
    const of = (rank) => part(rank, 0, Math.min(length, 9000));
    return [
      of(comm.rank),
      weave(of(0), of(comm.size - 1)),
      (data, into) => comm.allreduce(data, weave, { into }),
    ];
  },
  broadcast: ({ comm, root, part }) => [
    part(comm.rank),
    part(root),
    (data, into) => comm.broadcast(data, { root, into }),
  ],
  gather: ({ comm, root, part }) => [
    part(comm.rank),
    comm.rank === root ? range(comm.size, part) : undefined,
    (data, into) => comm.gather(data, { root, into }),
  ],
  allgather: ({ comm, part }) => [
    part(comm.rank),
    range(comm.size, part),
    (data, into) => comm.allgather(data, { into }),
  ],
  'scatter of one array': ({ comm, root, whole }) => [
    whole(root),
    blockIn(whole(root), comm.size, comm.rank),
    (data, into) => comm.scatter(comm.rank === root ? data : undefined, { root, into }),
  ],
  'scatter of a list': ({ comm, Type, root, part }) => {
    const parts = range(comm.size, part);
    const call = (data, into) => comm.scatter(cutLike(parts, data), { root, into });
    return [joined(Type, parts), parts[comm.rank], call];
  },
  'exchange of one array': ({ comm, whole }) => [
    whole(comm.rank),
    range(comm.size, (rank) => blockIn(whole(rank), comm.size, comm.rank)),
    (data, into) => comm.exchange(data, { into }),
  ],
  'exchange of a list': ({ comm, Type, part }) => {
    const parts = range(comm.size, (to) => part(comm.rank, to));
    const call = (data, into) => comm.exchange(cutLike(parts, data), { into });
    return [joined(Type, parts), range(comm.size, (from) => part(from, comm.rank)), call];
  },
  permute: ({ comm, perm, part }) => [
    part(comm.rank),
    part(perm.indexOf(comm.rank)),
    (data, into) => comm.permute(data, perm, { into }),
  ],
  sendrecv: ({ comm, perm, part }) => [
    part(comm.rank),
    part(perm.indexOf(comm.rank)),
    (data, into) => comm.sendrecv(data, perm[comm.rank], perm.indexOf(comm.rank), { into }),
  ],
  barrier: ({ comm, own }) => [own, undefined, () => comm.barrier()],
};

function cutLike(parts, array) {
  let at = 0;
  return parts.map(({ length }) => array.subarray(at, (at += length)));
}

/** Keeps the oracle's work in step with the call's when ranks are many. */
const MOST_BYTES_IN_ALL = 2 ** 21;

async function checkCall(comm, name, seed) {
  const random = seeded(seed);
  const Type = random.pick(ARRAY_TYPES);
  const op = random.pick(operatorsOf(Type));
  const root = random.below(comm.size);
  const longest = Math.floor(MOST_BYTES_IN_ALL / comm.size / Type.BYTES_PER_ELEMENT);
  const length = pickLength(random, Type);
  const isUneven = random.below(2) === 0;
  const placements = range(random.pick([1, comm.size]), () => pickPlacement(random));
  const placement = placements[comm.rank % placements.length];
  const seedOf = (from, to = 0) => seed + 1 + from * comm.size + to;
  const partLength = (partSeed) => Math.min(longest, isUneven ? pickLength(seeded(partSeed), Type) : length);
  const wholeLength = Math.min(longest, length * random.pick([1, comm.size]) + random.below(2));
  const [data, expected, call] = CALLS[name]({
    comm,
    Type,
    op,
    root,
    length,
    perm: shuffled(random, range(comm.size)),
    own: sample(Type, length, seedOf(comm.rank), op),
    reduced: (ranks) => reducedSamples(Type, length, range(ranks, seedOf), op),
    part: (from, to = 0, count = partLength(seedOf(from, to))) => sample(Type, count, seedOf(from, to)),
    whole: (from) => sample(Type, wholeLength, seedOf(from)),
  });
  const { input, into, check } = place(placement, data, expected);
  try {
    check(await call(input, into));
  } catch (cause) {
    const facts = { seed, rank: comm.rank, size: comm.size, Type, length: data.length, op, root, placement };
    throw new Error(`${name} failed with ${inspect(facts, { breakLength: Infinity })}`, { cause });
  }
}

export async function typedCalls(world, random, effort) {
  const { rank } = world;
  const others = await Promise.all([
    world.dup(),
    world.split(0, -rank),
    world.split(rank % 3 === 1 ? 1 : 0, (rank * 7) % 5),
    world.splitByHost(),
  ]);
  const names = Object.keys(CALLS);
  for (let done = 0; done < effort * 400;) {
    const inFlight = range(random.pick([1, 1, 2, 5]), () => {
      const comm = random.below(3) ? world : random.pick(others);
      return checkCall(comm, names[done++ % names.length], random.below(2 ** 30));
    });
    await Promise.all(inFlight);
  }
}
