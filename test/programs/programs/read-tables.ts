// Reads each file of a list with the reader of kmeans, and prints a line of JSON for each.
import { readFileSync } from 'node:fs';
import { init } from 'tsmpi';
import { readTable } from '../../../programs/kmeans/table/read.ts';

const world = await init();
for (const [path, options] of JSON.parse(readFileSync(process.argv[2], 'utf8'))) {
  const { chunks, names, notes } = await readTable(world, path, Float64Array, options, () => {});
  const parts = await world.gather(chunks.flatMap((chunk) => [...chunk]));
  if (parts) console.log(JSON.stringify({ numbers: parts.flat(), names, notes }));
}
