// tsmpirun -n 4 word-count.ts FILE...
//
// Prints the commonest words in some text files. The task farm deals the files out, so that a long one holds
// nobody up. Each word then goes to the rank that its hash names, and no rank needs the whole vocabulary.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { init } from 'tsmpi';

const SHOWN = 10;
const WORD = /[\p{L}\p{M}\p{N}]+(?:'\p{L}+)*/gu;

type Count = [word: string, times: number];

const world = await init();
const files = process.argv.slice(2);
if (files.length === 0) world.abort(2, 'name the files to read');

const seen = new Map<string, number>();
const lengths = await world.map(files, async (file) => {
  let words = 0;
  for await (const line of createInterface(createReadStream(file))) {
    for (const word of line.toLowerCase().match(WORD) ?? []) {
      add(seen, word, 1);
      words++;
    }
  }
  return words;
});

const parts = Array.from({ length: world.size }, (): Count[] => []);
for (const count of seen) parts[hash(count[0]) % world.size].push(count);
const owned = new Map<string, number>();
for (const [word, times] of (await world.exchange(parts)).flat()) add(owned, word, times);

const distinct = await world.reduce(owned.size, 'sum');
const top = await world.reduce(commonest([...owned]), (a, b) => commonest([...a, ...b]));
if (lengths && top) {
  console.log(`${lengths.reduce((a, b) => a + b)} words in ${files.length} files, ${distinct} distinct`);
  for (const [word, times] of top) console.log(times, word);
}

function add(counts: Map<string, number>, word: string, times: number): void {
  counts.set(word, (counts.get(word) ?? 0) + times);
}

function commonest(counts: Count[]): Count[] {
  return counts.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, SHOWN);
}

function hash(word: string): number {
  let bits = 0;
  for (let i = 0; i < word.length; i++) bits = (Math.imul(bits, 31) + word.charCodeAt(i)) >>> 0;
  return bits;
}
