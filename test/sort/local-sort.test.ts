import t from 'tap';
import { numberRows, emptyColumn, toColumn } from '../../comm/sort/columns.ts';
import { sortRows } from '../../comm/sort/local-sort.ts';
import { BLOCK } from '../../comm/sort/workspace.ts';
import { seeded } from '../support/random.ts';

const { next, below } = seeded(1);

// Each of these defeats a sample, so that buckets must be cut again and again.
const SHAPES = {
  'every magnitude': (bits) => Math.floor(2 ** (next() * (bits - 1))) * (below(2) ? 1 : -1),
  'one key and strays': (bits) => (below(50) ? 3 : Math.floor((next() - 0.5) * 2 ** bits)),
  'two far clumps': (bits) => (below(2) ? 1 : -1) * 2 ** (bits - 2) + 1024 * below(9),
  'two neighbours': () => below(2),
};

for (const [shape, draw] of Object.entries(SHAPES)) {
  for (const Type of [Int32Array, BigInt64Array]) {
    await t.test(`sorts ${Type.name} keys of ${shape} stably`, async (t) => {
      for (const length of [BLOCK - 1, BLOCK, 3 * BLOCK + 1]) {
        const convert = Type === Int32Array ? Number : BigInt;
        const given = Type.from({ length }, () => convert(draw(8 * Type.BYTES_PER_ELEMENT)));
        const keys = given.slice();
        const table = [toColumn(keys), numberRows(emptyColumn(length, 1))];
        sortRows(
          table,
          table.map(({ width }) => emptyColumn(length, width)),
          0,
          length,
        );
        const rows = table[1].words;
        const expected = given.toSorted();
        const wrong = (key, i) =>
          key !== expected[i] || key !== given[rows[i]] || (key === keys[i - 1] && rows[i] <= rows[i - 1]);
        t.equal(keys.findIndex(wrong), -1);
      }
    });
  }
}
