// What each operation should take on 4 ranks, one to a host, and what it takes in a simulated job.
import { parseBandwidth, parseSeconds } from '../../launcher/units.ts';
import { launch } from '../support/launch.ts';

/** `a` is the latency, and `t` the whole array's size over the bandwidth. */
type Form = (a: number, t: number) => number;

const SMALL: Record<string, Form> = {
  pingPong: (a, t) => 2 * (a + t),
  barrier: (a) => 2 * a,
  broadcast: (a, t) => 2 * (a + t),
  reduce: (a, t) => 2 * (a + t),
  allreduce: (a, t) => 2 * (a + t),
  scan: (a, t) => 2 * (a + t),
  exscan: (a, t) => 2 * a + 3 * t,
  reduceScatter: (a, t) => 2 * (a + t),
  gather: (a, t) => 2 * a + 0.75 * t,
  allgather: (a, t) => 2 * a + 0.75 * t,
  scatter: (a, t) => 2 * a + 0.75 * t,
  exchange: (a, t) => 2 * a + t,
  permute: (a, t) => a + t,
};

/** A large send ends when its receiver says so, which takes one more latency. */
const LARGE: Record<string, Form> = {
  pingPong: (a, t) => 3 * a + 2 * t,
  broadcast: (a, t) => 3 * a + Math.max(a + (2 / 3) * t, (5 / 3) * t),
  reduce: (a, t) => 3 * a + 1.5 * t,
  allreduce: (a, t) => 3 * a + 1.5 * t,
  scan: (a, t) => 3 * a + 1.5 * t,
  exscan: (a, t) => 3 * a + (5 / 3) * t,
  reduceScatter: (a, t) => 2 * a + 0.75 * t,
  gather: (a, t) => 2 * a + Math.max(a + 0.25 * t, 0.75 * t),
  allgather: (a, t) => 4 * a + 0.75 * t,
  scatter: (a, t) => 2 * a + Math.max(a, 0.75 * t),
  exchange: (a, t) => 4 * a + 0.75 * t,
  permute: (a, t) => 2 * a + t,
};

const FORMS = new Map([
  [4096, SMALL],
  [1 << 20, LARGE],
]);

/** Each operation's least virtual time over its closed form. */
export async function ratiosToForms(
  latency: string,
  bandwidth: string,
  tries: number,
): Promise<[string, number][]> {
  const model = ['-n', 5, '--sim-latency', latency, '--sim-bandwidth', bandwidth];
  const job = await launch([...model, 'test/simulation/programs/collectives.ts', tries, ...FORMS.keys()]);
  if (job.status !== 0) throw new Error(job.stderr);
  const times = JSON.parse(job.stdout) as Record<string, number>;
  return [...FORMS].flatMap(([bytes, forms]) =>
    Object.entries(forms).map(([name, form]): [string, number] => [
      `${name} of ${bytes} bytes`,
      times[`${name} ${bytes}`] / form(parseSeconds(latency)!, bytes / parseBandwidth(bandwidth)!),
    ]),
  );
}
