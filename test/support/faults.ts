import { appendFileSync } from 'node:fs';
import { bodyOf } from './api';
import { eventually } from './eventually';
import { Service } from './service';

/** The quick or the long form's number. `npm run test:faults` runs the long ones. */
export const rounds = (quick, long) => (process.env.LONG_FAULTS ? long : quick);

jest.setTimeout(rounds(120_000, 900_000));

/** Hands a test's counts to fault-reporter.cjs, which `npm run test:faults` uses. */
export function tally(counts) {
  const file = process.env.FAULT_TALLY_FILE;
  if (file) appendFileSync(file, `${JSON.stringify(counts)}\n`);
}

/** A Redis that has each write on disk before it answers. */
export const DURABLE = { appendonly: 'yes', appendfsync: 'always' };

/** For a request's `catch`: a connection that broke, as a reply. */
export const broken = () => ({ status: 'broken' });

export const untilReady = (api) => eventually(async () => bodyOf(await api.get('/health/ready')));

const started = [];

afterEach(async () => {
  for (const running of started.splice(0).reverse()) await running.stop();
});

/** Has something that is starting stopped after the test, before whatever was started earlier. */
export async function forThisTest(starting) {
  const running = await starting;
  started.push(running);
  return running;
}

export const startService = (variables, clock?) => forThisTest(Service.start(variables, clock));
