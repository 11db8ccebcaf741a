// Measures the figures of docs/simulation.md, and prints each as a table.
import { forms } from './forms.ts';
import { scaling } from './scaling.ts';
import { validate } from './validate.ts';

const STUDIES = new Map(Object.entries({ forms, validate, scaling }));

const [name, ...words] = process.argv.slice(2);
const study = STUDIES.get(name);
if (study) {
  console.log(await study(words));
} else {
  console.error(`Name one of: ${[...STUDIES.keys()].join(', ')}`);
  process.exitCode = 2;
}
