// k-means clustering. Each rank holds a share of the points; their partial sums meet in an allreduce.
import { basename } from 'node:path';
import { createQueue, init } from 'tsmpi';
import { createProgress } from '../progress.ts';
import { generatePoints } from './generate.ts';
import { failTogether, InputError } from './input-error.ts';
import { cluster, type Clustering } from './lloyd.ts';
import { checkOutputs, writeLabels, writePlot } from './outputs.ts';
import { placePoints, type Points } from './points.ts';
import { clusterSequentially, findDifference, TOLERANCE } from './reference.ts';
import { asJson, asText, counted } from './report.ts';
import { firstRows, kMeansPlusPlus } from './seeding.ts';
import { readSettings } from './settings.ts';
import { readTable, type Table } from './table/read.ts';

const world = await init();
const settings = await readSettings(world);
const progress = createProgress(world.rank);
const Type = settings.precision === 'f32' ? Float32Array : Float64Array;

try {
  await run();
} catch (error) {
  progress.clear();
  if (!(error instanceof InputError)) throw error;
  world.abort(1, `kmeans: ${error.line ? `${settings.file}, line ${error.line}: ` : ''}${error.message}`);
}

async function run(): Promise<void> {
  const { file, k, maxIterations } = settings;
  if (world.rank === 0) checkOutputs(file, [settings.labels, settings.plot]);
  const queue = await createQueue();
  const { chunks, names, notes } = await readPoints();
  for (const text of notes) note(text);
  const points = await placePoints(world, queue, Type, names.length, chunks);

  const start =
    settings.init === 'first'
      ? await firstRows(points, k)
      : await kMeansPlusPlus(points, k, settings.seed, (done) => progress.update('choosing centres', done));
  const result = await cluster(points, start, maxIterations, (iteration, moved) =>
    progress.update(`iteration ${iteration} of at most ${maxIterations}: ${counted(moved, 'point')} moved`),
  );
  if (!Number.isFinite(result.inertia)) {
    const remedy = Type === Float32Array ? 'use --precision f64' : 'scale them down';
    await failTogether(
      world,
      `the squares of these numbers are too large for ${settings.precision}: ${remedy}`,
    );
  }
  const empty = result.sizes.filter((size) => size === 0).length;
  if (empty > 0) note(`${empty} of the ${k} clusters ${empty > 1 ? 'are' : 'is'} empty`);
  if (settings.json && !result.converged)
    note(`stopped at the limit of ${counted(maxIterations, 'iteration')}`);

  if (settings.labels) await writeLabels(points, result.labels, settings.labels);
  if (settings.plot)
    await writePlot(points, result, file ? basename(file) : 'Generated points', names, settings.plot);
  progress.clear();
  if (world.rank === 0) console.log(settings.json ? asJson(result) : asText(result, names, points.totalRows));
  if (settings.verify) await verify(points, start, result);
}

async function readPoints(): Promise<Table> {
  if (settings.file !== undefined) {
    return readTable(world, settings.file, Type, settings.table, (done) => progress.update('reading', done));
  }
  const { start, count } = world.block(settings.points);
  return { chunks: [generatePoints(Type, settings.seed, start, count)], names: ['x', 'y'], notes: [] };
}

async function verify(points: Points, start: Float64Array, result: Clustering): Promise<void> {
  const { dims, rows, totalRows, coordinates } = points;
  const into = world.rank === 0 ? new Type(totalRows * dims) : undefined;
  const all = await world.gather(await coordinates.read({ count: rows * dims }), { into });
  if (!all) return;
  const difference = findDifference(
    result,
    clusterSequentially(all, dims, start, settings.maxIterations),
    totalRows,
  );
  if (difference) world.abort(1, `kmeans: FAILED against the sequential reference: ${difference}`);
  const passed = `PASSED: within ${TOLERANCE} of the sequential reference`;
  if (settings.json) note(passed);
  else console.log(passed);
}

function note(text: string): void {
  progress.clear();
  if (world.rank === 0) console.error(`kmeans: ${text}`);
}
