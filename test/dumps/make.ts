import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { FORMAT_VERSION } from '../../src/store/format/format';
import { TestClock, useRedis } from '../support/service';
import { dumpPath, saveDump } from './dump.file';
import { expectAnswers, KINDS, MADE_AT, modelOfHistory, recordHistory } from './history';

const fixture = useRedis();

it.each(KINDS)(`makes the dump $name of format ${FORMAT_VERSION}`, async ({ name, settings, users }) => {
  const service = await fixture.start(settings, new TestClock(MADE_AT));
  await recordHistory(service, users);
  await expectAnswers(service, modelOfHistory(users), users);
  await fixture.stopServices();

  const path = dumpPath(FORMAT_VERSION, name);
  mkdirSync(dirname(path), { recursive: true });
  await saveDump(fixture.redis.client, path);
});
