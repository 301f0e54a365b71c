import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { examplesOf, installPackage } from '../support/installed-package';

let project;
beforeAll(async () => {
  project = await installPackage(['@nestjs/common', '@nestjs/core', '@types/node']);
}, 120_000);
afterAll(() => rmSync(project, { recursive: true }));

const HEAD = `
  import { type Input, type Rollcall, RollcallModule, type Schemas, type Segment, TrackEvent } from 'nestjs-rollcall';
  import { createClient, createRecorder, pages } from 'nestjs-rollcall/client';
  import { withTestRollcall } from 'nestjs-rollcall/testing';
  declare const rollcall: Rollcall;
  const client = createClient({ baseUrl: '' });
  const recorder = createRecorder(client);
  export async function use() {`;

/** The statements that the compiler refuses, in an application that has this file too. Any other error comes whole. */
async function refused(statements, declaration = '', { extension = 'cts', module = 'node16' } = {}) {
  const lines = [...HEAD.split('\n'), ...statements.map((statement) => `{ ${statement}; }`), '}'];
  const files = { [`use.${extension}`]: lines.join('\n'), [`declared.${extension}`]: declaration };
  for (const [name, code] of Object.entries(files)) writeFileSync(join(project, name), code);
  const resolution = { node16: 'node16', commonjs: 'node10', esnext: 'bundler' }[module];
  const flags = `--strict --noEmit --target es2022 --module ${module} --moduleResolution ${resolution}`;
  const args = [require.resolve('typescript/bin/tsc'), ...flags.split(' '), ...Object.keys(files)];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: project }).catch(
    (error) => error,
  );
  const errors = (stdout.match(/^\S.*/gm) ?? []).map((error) => {
    const line = /^use\.\w+\((\d+),/.exec(error)?.[1];
    return statements[line - HEAD.split('\n').length - 1] ?? error;
  });
  return [...new Set(errors)];
}

const declared = (fields, entry = 'nestjs-rollcall') =>
  `import '${entry}';\ndeclare module '${entry}' { interface Vocabulary { ${fields} } }`;

/** The manual's: the events view, signup and purchase; the traits plan and seats; the properties platform and build; ids that are numbers. */
const MANUAL = examplesOf('docs/client.md').find((code) => code.includes('interface Vocabulary'));

const RIGHT = [
  "rollcall.track(7); rollcall.track(7n, 'purchase'); recorder.track(7, 'signup')",
  "TrackEvent('purchase')",
  "RollcallModule.forRoot({ defaultEvent: 'view', adoptEvents: ['signup'], identifyTraits: ['plan'] })",
  "RollcallModule.forRoot({ userIds: 'integer', track: { userId: (request) => request.user?.id } })",
  "rollcall.recordLogin({ userId: 7, event: 'signup', at: new Date() })",
  "client.recordBatch({ userIds: [7], at: new Date() }); client.recordBatch({ userIds: [7], at: '-1d' })",
  "rollcall.countActive(); rollcall.countActive({ event: '*' })",
  "rollcall.reportFunnel({ steps: ['signup', '*'], by: 'plan', filter: { trait: 'seats', in: [5] } })",
  "rollcall.reportActive({ filter: JSON.stringify({ from: '-6d' }) })",
  "rollcall.saveSegment({ name: 'a', segment: { from: '-6d' }, ifVersion: null })",
  "const csv: Response = await rollcall.reportActive({ event: 'view', format: 'csv' })",
  "rollcall.setTraits({ userIds: [7], traits: { plan: 'pro', seats: null } })",
  "rollcall.identify(7n, { plan: undefined, seats: null }); recorder.identify(7, { plan: 'pro', seats: 5 })",
  "rollcall.identifyUsers({ users: [{ userId: 7, traits: { plan: 'pro' } }] })",
  'RollcallModule.forRoot({ track: { userId: () => 7, traits: ({ user }) => ({ plan: user.plan }) } })',
  "const segment: Segment = { and: [{ trait: 'plan' }, { not: { event: 'purchase', from: '-6d' } }] }",
  "rollcall.dropEvents({ prefix: '/' })",
  "rollcall.track(7, undefined, { platform: 'ios', build: undefined }); recorder.track(7, 'view', null)",
  "client.recordBatch({ userIds: [7], properties: { platform: 'web', build: null } })",
  'RollcallModule.forRoot({ track: { userId: () => 7, properties: ({ user }) => ({ build: user.build }) } })',
  "rollcall.reportActive({ where: { platform: ['web', 'ios'] }, byProperty: 'platform' })",
  "rollcall.countSegment({ segment: { funnel: ['signup', 'view'], from: '-6d', where: { build: [5] } } })",
  "rollcall.deleteProperty({ name: 'build' })",
  'rollcall.eraseUsers({ userIds: (await rollcall.listActive()).userIds })',
  "const input = {} as Input<'recordBatch'>, body: Schemas['LoginBatch'] = input, at: string | undefined = input.at",
  "const stub: typeof client.recordBatch = async (_: Schemas['LoginBatch']) => ({ day: '', received: 1 })",
  'createRecorder({ recordBatch: async ({ at }) => ({ day: at!.slice(0, 10), received: 1 }) })',
];

const WRONG_EVENTS = [
  "rollcall.track(7, 'purchse')",
  "rollcall.track(7, '*')",
  "recorder.track(7, 'purchse')",
  "recorder.remove({ event: (name) => name === 'purchse' }, async () => {})",
  "TrackEvent('purchse')",
  "RollcallModule.forRoot({ defaultEvent: 'veiw' })",
  "RollcallModule.forRootAsync({ useFactory: () => ({ adoptEvents: ['veiw'] }) })",
  "withTestRollcall(null as never, { defaultEvent: 'veiw' })",
  "rollcall.recordLogin({ userId: 7, event: 'purchse' })",
  "client.recordBatch({ userIds: [7], event: '*' })",
  "client.importFile({ file: '', contentType: 'text/csv', event: 'purchse' })",
  "rollcall.countActive({ event: 'purchse' })",
  "pages(client.listActive, { event: 'purchse' })",
  "rollcall.getProfile({ userId: 7, restEvent: 'freze' })",
  "rollcall.reportRetention({ returnEvent: 'purchse' })",
  "rollcall.reportFunnel({ steps: ['signup', 'purchse'] })",
  "rollcall.reportActive({ filter: { event: 'purchse', from: '-6d' } })",
  "rollcall.countSegment({ segment: { or: [{ not: { event: 'purchse', from: '-6d' } }] } })",
  "rollcall.saveSegment({ name: 'buyers', segment: { funnel: ['signup', 'purchse'], from: '-6d' } })",
  "rollcall.dropDays({ event: 'purchse' })",
];

const WRONG_TRAITS = [
  "rollcall.setTraits({ userIds: [7], traits: { plna: 'pro' } })",
  "rollcall.setTraits({ userIds: [7], traits: { plan: 'gold' } })",
  "rollcall.identify(7, { plna: 'pro' })",
  "recorder.identify(7, { plan: 'gold' })",
  "client.identifyUsers({ users: [{ userId: 7, traits: { seats: 'five' } }] })",
  "RollcallModule.forRoot({ track: { userId: () => 7, traits: () => ({ plan: 'gold' }) } })",
  "RollcallModule.forRoot({ track: { userId: () => 7, traits: () => ({ plna: 'pro' }) } })",
  "rollcall.countSegment({ segment: { trait: 'plna' } })",
  "rollcall.countSegment({ segment: { not: { trait: 'plan', in: ['gold'] } } })",
  "rollcall.countSegment({ segment: { trait: 'seats', in: ['pro'] } })",
  "rollcall.reportLifecycle({ by: 'plna' })",
  "client.getTrait({ name: 'plna' })",
  "client.importTraits({ file: '', contentType: 'text/csv', columns: ['plna'] })",
  "RollcallModule.forRoot({ identifyTraits: ['plna'] })",
];

const WRONG_PROPERTIES = [
  "rollcall.track(7, 'view', { platfrom: 'ios' })",
  "recorder.track(7, 'view', { platform: 'iOS' })",
  "rollcall.recordLogin({ userId: 7, properties: { build: 'five' } })",
  "RollcallModule.forRoot({ track: { userId: () => 7, properties: () => ({ platform: 'iOS' }) } })",
  "rollcall.reportFunnel({ steps: ['signup', 'view'], byProperty: 'plan' })",
  "rollcall.reportActive({ where: { platform: ['iOS'] } })",
  "rollcall.reportRetention({ where: { platform: ['ios'], build: [5] } })",
  "rollcall.countActive({ where: { platfrom: ['ios'] } })",
  "rollcall.countSegment({ segment: { not: { from: '-6d', where: { build: ['ios'] } } } })",
  "rollcall.countSegment({ segment: { funnel: ['signup', 'view'], from: '-6d', where: { plan: ['pro'] } } })",
  "client.deleteProperty({ name: 'platfrom' })",
];

const STRING_IDS = [
  "rollcall.track('mara')",
  "recorder.track('mara')",
  "recorder.identify('mara', {})",
  "rollcall.recordLogin({ userId: 'mara' })",
  "client.getProfile({ id: 'mara' })",
  "rollcall.eraseUsers({ userIds: ['mara'] })",
  "RollcallModule.forRoot({ url: '', track: { userId: () => 'mara' } })",
  "RollcallModule.forRoot({ userIds: 'string' })",
];

const repliesWith = (type) => [
  `const ids: ${type}[] = (await rollcall.listActive()).userIds`,
  `const id: ${type} = (await client.getProfile({ id: null as never })).userId`,
  `const id: ${type} = (await rollcall.reportLeaderboard()).entries[0].userId`,
  `for await (const page of pages(client.listSegment, { segment: {} })) page.userIds satisfies ${type}[]`,
];

const WRONG = [...WRONG_EVENTS, ...WRONG_TRAITS, ...WRONG_PROPERTIES, ...STRING_IDS];
const ALL = [...RIGHT, ...WRONG, ...repliesWith('number'), ...repliesWith('string')];

it('takes any name and either kind of id from an application that declares nothing', async () => {
  const never = [
    'rollcall.recordLogin({ userId: 7, at: 0 })',
    'rollcall.track({ id: 7 })',
    "rollcall.track(7, 'view', { since: new Date() })",
    'rollcall.identify(7, { since: new Date() })',
    'RollcallModule.forRoot({ track: { userId: () => 7, traits: async () => ({ seats: 1 }) } })',
  ];

  expect(await refused([...ALL, ...never])).toEqual([
    ...repliesWith('number'),
    ...repliesWith('string'),
    ...never,
  ]);
});

it.each([
  { extension: 'cts', module: 'node16' },
  { extension: 'mts', module: 'node16' },
  { extension: 'ts', module: 'commonjs' },
])("holds an application to the manual's declaration, with %j", async (options) => {
  expect(await refused(ALL, MANUAL, options)).toEqual([...WRONG, ...repliesWith('string')]);
});

it("checks only what is declared, also through the client's entry in a frontend", async () => {
  const declaration = declared("events: 'view' | 'signup' | 'purchase'", 'nestjs-rollcall/client');

  expect(await refused([...RIGHT, ...WRONG], declaration, { extension: 'ts', module: 'esnext' })).toEqual(
    WRONG_EVENTS,
  );
});

it('gives string ids to an application that declares them, and has its store say so', async () => {
  const wrong = [
    'rollcall.track(7)',
    "RollcallModule.forRoot({ redisUrl: '' })",
    "RollcallModule.forRoot({ userIds: 'integer' })",
    ...repliesWith('number'),
  ];

  expect(
    await refused([...STRING_IDS, ...repliesWith('string'), ...wrong], declared('userId: string')),
  ).toEqual(wrong);
});
