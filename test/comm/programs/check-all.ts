// Holds the communicator to sequential oracles, on any ranks and hosts. It prints "all checks passed", or fails.
import { parseArgs } from 'node:util';
import { init } from 'tsmpi';
import { seeded } from '../../support/random.ts';
import { badArguments } from './checks/bad-arguments.ts';
import { communicators } from './checks/communicators.ts';
import { farm } from './checks/farm.ts';
import { floatBits } from './checks/float-bits.ts';
import { messages } from './checks/messages.ts';
import { repeats } from './checks/repeats.ts';
import { scalars } from './checks/scalars.ts';
import { sharedArrays } from './checks/shared-arrays.ts';
import { sorting } from './checks/sorting.ts';
import { typedCalls } from './checks/typed-calls.ts';
import { values } from './checks/values.ts';

const CHECKS = {
  typedCalls,
  scalars,
  repeats,
  values,
  messages,
  badArguments,
  communicators,
  sorting,
  farm,
  sharedArrays,
  floatBits,
};

const { values: options, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '1' },
    /** Scales the number of random cases. */
    effort: { type: 'string', default: '1' },
  },
});

const world = await init();
for (const name of chosen.length > 0 ? chosen : Object.keys(CHECKS)) {
  await CHECKS[name](world, seeded(Number(options.seed)), Number(options.effort));
  await world.barrier();
}
if (world.rank === 0) console.log('all checks passed');
