// Splitting, grids and the `block` rule.
import assert from 'node:assert/strict';
import { NO_RANK } from 'tsmpi';
import { blockOf, range } from './arrays.ts';

async function splitting(world, random) {
  let comm = world;
  let members = range(world.size);
  // Drawn for all at once, since ranks part ways.
  const levels = range(3, () =>
    range(world.size, () => ({
      color: random.pick([0, 0, 0, -5, 2.5, undefined]),
      key: random.below(3) - 1,
    })),
  );
  for (const choices of levels) {
    const { color, key } = choices[world.rank];
    comm = await comm.split(color, key);
    if (color === undefined) return assert.equal(comm, undefined);
    members = members.filter((rank) => choices[rank].color === color);
    members.sort((a, b) => choices[a].key - choices[b].key);
    assert.deepEqual([comm.rank, comm.size], [members.indexOf(world.rank), members.length]);
    assert.deepEqual(await comm.allgather(world.rank), members);
  }
}

async function grid(world, random) {
  const { rank, size } = world;
  const divisor = random.pick(range(size + 1).filter((n) => size % n === 0));
  const asked = random.pick([
    [0],
    [0, 0],
    [0, 0, 0],
    [divisor, 0],
    [0, divisor, 0],
    [size / divisor, divisor],
  ]);
  const periodic = random.pick([undefined, true, false, asked.map(() => random.below(2) === 0)]);
  const comm = await world.cartesian(asked, { periodic });
  const { dims, coords } = comm;
  const cells = dims.reduce((all, dim) => all.flatMap((cell) => range(dim, (at) => [...cell, at])), [[]]);
  assert.deepEqual([comm.rank, cells.length, coords], [rank, size, cells[rank]]);
  assert.deepEqual(
    dims,
    asked.map((dim, axis) => dim || dims[axis]),
  );
  assert.deepEqual(comm.block(100), world.block(100));
  for (const [axis, dim] of dims.entries()) {
    const by = random.below(7) - 3;
    const wraps = periodic === true || periodic?.[axis];
    const rankAt = (at) => {
      const cell = coords.with(axis, wraps ? (at + 3 * dim) % dim : at).join();
      const found = cells.findIndex((other) => other.join() === cell);
      return found < 0 ? NO_RANK : found;
    };
    const { source, dest } = comm.shift(axis, by);
    assert.deepEqual([source, dest], [rankAt(coords[axis] - by), rankAt(coords[axis] + by)]);
    assert.equal(await comm.sendrecv(rank, dest, source), source === NO_RANK ? undefined : source);
    assert.deepEqual(comm.block(11, { axis }), blockOf(11, dim, coords[axis]));
  }
}

export async function communicators(world, random, effort) {
  const { rank, size } = world;
  for (const n of [0, 1, size - 1, 2 * size + 1, 2 ** 50 + 3]) {
    assert.deepEqual(world.block(n), blockOf(n, size, rank));
    assert.deepEqual(world.block(n, size - 1), blockOf(n, size, size - 1));
  }
  const hosts = await world.allgather(world.host);
  const neighbours = range(size).filter((other) => hosts[other] === world.host);
  assert.deepEqual(await (await world.splitByHost()).allgather(rank), neighbours);
  for (let round = 0; round < effort * 8; round++) {
    await splitting(world, random);
    await grid(world, random);
  }

  // Collectives of different communicators may start in any order.
  const twins = await Promise.all([world.dup(), world.dup()]);
  const order = rank % 2 ? [1, 0] : [0, 1];
  const sums = await Promise.all(order.map((index) => twins[index].allreduce(index + 1, 'sum')));
  assert.deepEqual(
    sums,
    order.map((index) => (index + 1) * size),
  );

  // Ranks that root a broadcast may run far ahead of the rest.
  const values = await Promise.all(
    range(200, (index) => world.broadcast(index, { root: (index >> 6) % size })),
  );
  assert.deepEqual(values, range(200));
}
