// The command line of kmeans.
import type { Communicator } from 'tsmpi';
import { readOptions, refuseOptions, wholeNumber } from '../options.ts';

/** What runs when there is no file. */
const DEMONSTRATION = { k: 20, points: 786_432, init: 'first', maxIterations: 7 } as const;
const MAX_ITERATIONS = 300;
const MOST_CLUSTERS = 1 << 20;
const DECIMAL_MARKS = { point: '.', comma: ',' } as const;

export type Settings = Awaited<ReturnType<typeof readSettings>>;

export async function readSettings(world: Communicator) {
  const { operand: file, ...options } = await readOptions(world, {
    name: 'kmeans',
    operand: 'FILE',
    summary:
      'Clusters the rows of a CSV, TSV or space-separated FILE. Without one, it clusters generated points ' +
      `(-k ${DEMONSTRATION.k} --init first --max-iterations ${DEMONSTRATION.maxIterations}) and verifies the result.`,
    options: {
      k: { describe: 'The number of clusters', coerce: wholeNumber('-k', 1, MOST_CLUSTERS) },
      init: {
        describe: 'The first centres: by k-means++, or the first K rows',
        choices: ['kmeans++', 'first'],
        defaultDescription: 'kmeans++',
      },
      seed: {
        describe: 'Seeds the random choices',
        default: 0,
        coerce: wholeNumber('--seed', 0, 2 ** 32 - 1),
      },
      'max-iterations': {
        describe: 'Stop after this many, if points still move',
        defaultDescription: `${MAX_ITERATIONS}`,
        coerce: wholeNumber('--max-iterations', 1),
      },
      precision: { describe: 'Of the points and distances', choices: ['f64', 'f32'], default: 'f64' },
      columns: {
        describe: 'Names, numbers from 1 and ranges, as in x,y or 2-5',
        type: 'string',
        defaultDescription: 'all numeric',
      },
      'skip-lines': {
        describe: 'The lines above the first row',
        defaultDescription: 'recognised',
        coerce: wholeNumber('--skip-lines', 0),
      },
      decimal: {
        describe: 'The decimal mark',
        choices: ['point', 'comma'],
        defaultDescription: 'recognised',
      },
      points: {
        describe: 'How many points to generate',
        defaultDescription: `${DEMONSTRATION.points}`,
        coerce: wholeNumber('--points', 1, 2 ** 30),
      },
      labels: { describe: "Write each row's cluster, from 0, to this file", type: 'string' },
      plot: { describe: 'Draw the clusters in this SVG file', type: 'string' },
      json: { describe: 'Print centroids, sizes, inertia and iterations as JSON', type: 'boolean' },
      verify: { describe: 'Check the result against sequential code on rank 0', type: 'boolean' },
    },
    examples: [
      ['points.csv -k 3', 'Three clusters'],
      ['cars.csv -k 5 --columns mpg,hp --plot cars.svg', 'On two columns, with a picture'],
    ],
  });
  const refuse = (reason: string) => refuseOptions(world, 'kmeans', reason);
  if (file === undefined) {
    const needsFile = (['columns', 'skip-lines', 'decimal'] as const).find(
      (name) => options[name] !== undefined,
    );
    if (needsFile) await refuse(`--${needsFile} needs a FILE`);
  } else {
    if (options.k === undefined) await refuse('give the number of clusters with -k');
    if (options.points !== undefined) await refuse('--points is for a run without a FILE');
  }
  const generated = file === undefined;
  return {
    ...options,
    file,
    k: options.k ?? DEMONSTRATION.k,
    points: options.points ?? DEMONSTRATION.points,
    init: options.init ?? (generated ? DEMONSTRATION.init : 'kmeans++'),
    maxIterations: options['max-iterations'] ?? (generated ? DEMONSTRATION.maxIterations : MAX_ITERATIONS),
    verify: options.verify ?? generated,
    table: {
      columns: options.columns,
      skipLines: options['skip-lines'],
      decimal: options.decimal && DECIMAL_MARKS[options.decimal],
    },
  };
}
