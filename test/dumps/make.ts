import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { TestClock, useRedis } from '../support/service';
import { FORMAT_2_KINDS, SAVING_MEMORY } from './additions';
import { dumpPath, saveDump } from './dump.file';
import { expectedOfFormat3, expectFormat3Answers, NOTING_TIMES, recordFormat3 } from './format-3';
import { MADE_AT } from './history';

const fixture = useRedis();

it.each(FORMAT_2_KINDS)('makes the dump $name', async ({ name, settings, users }) => {
  const service = await fixture.start(
    { ...settings, ...SAVING_MEMORY, ...NOTING_TIMES },
    new TestClock(MADE_AT),
  );
  await recordFormat3(service, users);
  await expectFormat3Answers(service, await expectedOfFormat3(users), users);
  await fixture.stopServices();

  const { version } = JSON.parse(
    await fixture.redis.client.get(`${settings.KEY_PREFIX ?? ''}rollcall:format`),
  );
  const path = dumpPath(version, name);
  mkdirSync(dirname(path), { recursive: true });
  await saveDump(fixture.redis.client, path);
});
