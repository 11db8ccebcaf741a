import t from 'tap';
import { Network, WITHIN_HOST } from '../../launcher/simulation/network.ts';
import { parseBandwidth, parseSeconds } from '../../launcher/units.ts';
import { seeded } from '../support/random.ts';

const LINK = { latency: 1, bandwidth: 100 };

/** The arrivals of frames given as [time, source, dest, bytes], in order of time. */
function arrivals(hostOf, frames, seed?) {
  const network = new Network(hostOf, LINK, seed);
  const found = [];
  const departUntil = (time) => {
    while (network.nextDeparture() < time) found.push(network.depart());
  };
  for (const [time, source, dest, bytes] of frames) {
    departUntil(time);
    found.push(network.send(time, { source, dest, bytes }));
  }
  departUntil(Infinity);
  return found.filter(Boolean);
}

const timesOf = (hostOf, ...frames) => arrivals(hostOf, frames).map(({ time }) => Number(time.toFixed(9)));

await t.test('links', async (t) => {
  const [apart, paired] = [
    [0, 1, 2, 3],
    [0, 0, 1, 1],
  ];
  t.same(timesOf(apart, [5, 0, 1, 200]), [8], 'send time + latency + size / bandwidth');
  t.same(timesOf(apart, [0, 0, 1, 200], [0, 1, 0, 200]), [3, 3], 'full duplex');
  t.same(timesOf(apart, [0, 0, 1, 200], [0, 2, 3, 200]), [3, 3], 'other hosts are no hindrance');
  t.same(timesOf(apart, [0, 0, 1, 200], [0, 0, 2, 100]), [3, 4], "a rank's frames leave in turn");
  t.same(timesOf(apart, [0, 0, 1, 200], [0, 0, 2, 0]), [1, 3], 'but an empty one passes');
  t.same(timesOf(paired, [0, 0, 2, 200], [0, 1, 3, 200]), [5, 5], "a host's ranks share its link");
  t.same(timesOf(paired, [0, 0, 2, 200], [1, 1, 3, 50]), [3, 3.5], 'for as long as both use it');
  t.same(timesOf(apart, [0, 0, 3, 200], [0, 1, 3, 200]), [5, 5], "senders share the receiver's link");
  t.same(timesOf(apart, [0, 0, 3, 200], [0, 1, 3, 200], [0, 1, 2, 100]), [3, 5, 5], 'spare room is used');
  t.same(timesOf(paired, [0, 0, 1, 1e6]), [
    Number((WITHIN_HOST.latency + 1e6 / WITHIN_HOST.bandwidth).toFixed(9)),
  ]);
});

await t.test('random traffic keeps its order and exceeds no link', async (t) => {
  for (let seed = 1; seed <= 40; seed++) {
    const random = seeded(seed);
    const hostOf = Array.from({ length: 6 }, () => random.below(4));
    let now = 0;
    const frames = Array.from({ length: 80 }, (_, i) => [
      (now += random.below(2) * random.next()),
      random.below(6),
      random.below(6),
      i,
    ]);
    const delaySeed = seed % 2 ? seed : undefined;
    const found = arrivals(hostOf, frames, delaySeed).sort((a, b) => a.bytes - b.bytes);
    const remote = found.filter(({ source, dest }) => hostOf[source] !== hostOf[dest]);
    const isOrdered = found.every((a) =>
      found.every(
        (b) => a.source !== b.source || a.dest !== b.dest || a.bytes >= b.bytes || a.time <= b.time,
      ),
    );
    const isWithinLinks = ['source', 'dest'].every((end) =>
      remote.every((a) => {
        const carried = remote.filter((b) => hostOf[b[end]] === hostOf[a[end]] && b.time <= a.time);
        return (
          carried.reduce((sum, { bytes }) => sum + bytes, 0) <=
          (a.time - LINK.latency) * LINK.bandwidth + 1e-6
        );
      }),
    );
    const isCausal = remote.every(({ time, bytes }) => time >= frames[bytes][0] + 1 + bytes / 100 - 1e-9);
    const isRepeatable =
      JSON.stringify(arrivals(hostOf, frames, delaySeed)) ===
      JSON.stringify(arrivals(hostOf, frames, delaySeed));
    t.same(
      [found.length, isOrdered, isWithinLinks, isCausal, isRepeatable],
      [80, true, true, true, true],
      `seed ${seed}`,
    );
  }
});

await t.test('units', async (t) => {
  t.same(['0', '2ms', '1.5 s', '.5min', '1e3ms'].map(parseSeconds), [0, 0.002, 1.5, 30, 1]);
  t.same(new Set(['50us', '50µs'].map(parseSeconds)).size, 1);
  t.same(['50', '-1ms', 'ms', '1h', '1e999s'].map(parseSeconds), Array(5).fill(undefined));
  const rates = ['10Gbit', '10Gbps', '10gbit/s', '100Mb', '100MB/s', '1KiB/s', '8bit'];
  t.same(rates.map(parseBandwidth), [1.25e9, 1.25e9, 1.25e9, 1.25e7, 1e8, 1024, 1]);
  t.same(['10', '10G', 'fast', '1e999Gbit'].map(parseBandwidth), Array(4).fill(undefined));
});
