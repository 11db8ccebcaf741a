// The reader of kmeans, on files as people save them. Its errors are tested in kmeans.test.ts.
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { launch } from '../support/launch.ts';
import { seeded } from '../support/random.ts';

const folder = t.testdir();
const NUMBERS = [1.5, -2, 0.25, 1234.5, 30, 0.005];

const SAME_NUMBERS = {
  plain: '1.5,-2\n0.25,1234.5\n30,0.005\n',
  'no last line end': '1.5,-2\n0.25,1234.5\n30,0.005',
  'BOM and CRLF': '\uFEFF1.5,-2\r\n0.25,1234.5\r\n30,0.005\r\n',
  'CR alone': 'x,y\r1.5,-2\r0.25,1234.5\r30,0.005\r',
  'title, header and units': 'Survey, 2024\n\nx,y\ncm,kg\n1.5,-2\n0.25,1234.5\n30,0.005\n',
  'a title with a number': '2024 spring survey\n1.5 -2\n0.25 1234.5\n30 0.005\n',
  'padded title': 'Survey,\n,\n1.5,-2\n0.25,1234.5\n30,0.005\n,\n,\n',
  'blank lines': '\n\n1.5,-2\n\n  \n0.25,1234.5\n30,0.005\n\n',
  comments: '# x y\n1.5 -2\n# 7 8\n0.25 1234.5\n30 0.005\n',
  quotes: '"x","y"\n"1.5","-2"\n"0.25","1,234.5"\n"30","0.005"\n',
  exponents: '1.5E0,-2e+00\n.25,+1.234500000000000000e+03\n30.,5e-3\n',
  padding: ' 1.5 , -2\n0.25,\t1234.5 \n30 ,0.005\n',
  tabs: 'room\tx\ty\nRoom 101\t1.5\t-2\nRoom 102\t0.25\t1234.5\nRoom 103\t30\t0.005\n',
  'runs of spaces': 'Run 7\n     x       y\n   1.5      -2 \n  0.25  1234.5\n    30\t0.005\n',
  'spaces and decimal commas': 'a 1,5 -2,0\nb 0,25 1234,5\nc 30,0 0,005\n',
  semicolons: 'sep=;\nx, cm;y, cm\n1,5;-2\n0,25;1234,5\n30;0,005\n',
  'semicolons and thousands': '1,5;-2\n0,25;1.234,5\n30;0,005\n',
  'quoted decimal commas': '"1,5",-2\n"0,25","1234,5"\n30,"0,005"\n',
  'trailing delimiters': 'x|y\n1.5|-2|\n0.25|1234.5|\n30|0.005|\n',
  'text columns':
    'name,x,day,y\n"Lee, ""K""",1.5,2020-01-02,-2\n5" disk,0.25,2020-01-03,1234.5\n#7,30,,0.005\n',
  'a total': 'name,x,y\na,1.5,-2\nb,0.25,1234.5\nc,30,0.005\nTotal,31.75,1232.505\n\n',
  'joined files': 'x,y\n1.5,-2\nx,y\n0.25,1234.5\n30,0.005\n',
  "pandas' index": ',0,1\n0,1.5,-2\n1,0.25,1234.5\n5,30,0.005\n',
  "R's row names": '"x" "y"\n"1" 1.5 -2\n"2" 0.25 1234.5\n"3" 30 0.005\n',
};

/** Reads all the files in one job. A case is a file's text, its options, and what should be read. */
async function check(t, ranks, cases) {
  const list = Object.values(cases).map(([text, options], i) => {
    writeFileSync(`${folder}/${i}.csv`, text);
    return [`${folder}/${i}.csv`, options];
  });
  writeFileSync(`${folder}/list.json`, JSON.stringify(list));
  const { stdout, stderr } = await launch([
    '-n',
    ranks,
    'test/programs/programs/read-tables.ts',
    `${folder}/list.json`,
  ]);
  t.equal(stderr, '');
  const tables = stdout.split('\n');
  for (const [i, [name, [, , expected]]] of Object.entries(cases).entries()) {
    const table = JSON.parse(tables[i] || '{}');
    for (const key in expected)
      t.equal(JSON.stringify(table[key]), JSON.stringify(expected[key]), `${name}: ${key}`);
  }
}

for (const ranks of [1, 5]) {
  await t.test(`every way of saving gives the same numbers on ${ranks} ranks`, (t) =>
    check(
      t,
      ranks,
      Object.fromEntries(
        Object.entries(SAME_NUMBERS).map(([name, text]) => [name, [text, {}, { numbers: NUMBERS }]]),
      ),
    ),
  );
}

await t.test('options, names and notes', (t) => {
  const people = 'People\nname,age,kg,cm\nAnn,30,NA,170\n\nBob,40,80,180\n\n';
  return check(t, 3, {
    'by name': [people, { columns: 'cm, age' }, { numbers: [170, 30, 180, 40], names: ['cm', 'age'] }],
    'by range': ['1,2,3,4\n5,6,7,8\n', { columns: '1,3-4' }, { numbers: [1, 3, 4, 5, 7, 8] }],
    'a title that opens with numbers': [
      '2,5,red,green,blue\n1,2,3,4,5\n6,7,8,9,0\n',
      { columns: '1' },
      { numbers: [1, 6] },
    ],
    'skipped lines': ['2,2,iris\n1,2,3\n', { skipLines: 1 }, { numbers: [1, 2, 3] }],
    'one column of decimal commas': ['x\n1,5\n2,25\n', { decimal: ',' }, { numbers: [1.5, 2.25] }],
    thousands: ['1,234\t5\n', { decimal: '.' }, { numbers: [1234, 5] }],
    'years as names': [
      'land,1990,1991,1992\nA,4,5,7\n',
      {},
      { numbers: [4, 5, 7], names: ['1990', '1991', '1992'] },
    ],
    notes: [
      people.replace('NA', '60'),
      {},
      {
        notes: [
          'skipped lines 1-2, above the first row of numbers',
          'skipped column 1 ("name"), which holds text such as "Ann"',
          'skipped 2 blank lines, from line 4 on',
        ],
      },
    ],
  });
});

await t.test('random files', (t) => {
  const { next, below, pick } = seeded(6);
  const spellings = [
    String,
    (x) => x.toExponential(18),
    (x) => x.toFixed(below(25)),
    (x) => x.toPrecision(1 + below(20)),
  ];
  const number = () => pick(spellings)((next() - 0.5) * 10 ** (below(30) - 12));
  // Quoted text that reads as rows, so that a rank cannot tell from its own part where a row starts.
  const remark = () => pick(['word', '""', `"a\n${'b,1,2\r\n'.repeat(below(40))}c"`, '"""q"",\n"']);
  const file = (length) => {
    const rows = Array.from({ length }, () => [remark(), number(), number()]);
    const numbers = rows.flatMap((row) => row.slice(1).map(Number));
    return [`remark,x,y\n${rows.map((row) => row.join() + pick(['\n', '\r\n'])).join('')}`, {}, { numbers }];
  };
  return check(
    t,
    4,
    Object.fromEntries(
      [1, 2, 3, 5, 8, 13, 50, 200, 30_000].map((length) => [`${length} rows`, file(length)]),
    ),
  );
});
