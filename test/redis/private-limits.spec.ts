import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { refusal } from '../support/api';
import { Command, runCommand } from '../support/command';
import { DataDir } from '../support/data-dir';
import { redisProgram } from '../support/redis';

/** A folder for the PATH, whose redis-server says that it is 6.2 and does nothing else. */
function folderWithOldRedis({ parent }) {
  const folder = join(parent, 'bin');
  mkdirSync(folder);
  const script = '#!/bin/sh\necho "Redis server v=6.2.14 sha=00000000:0"';
  writeFileSync(join(folder, 'redis-server'), script, { mode: 0o755 });
  return folder;
}

describe('the private Redis', () => {
  it('is the server on the PATH that is new enough, and leaves a quarter of the memory free', async () => {
    const data = new DataDir();
    const PATH = folderWithOldRedis(data);
    symlinkSync(redisProgram(), join(PATH, 'valkey-server'));

    await new Command([], { ...data.settings, PATH }).api();

    const [, bytes] = await data.call('CONFIG', 'GET', 'maxmemory');
    expect(Number(bytes)).toBeGreaterThan(0);
    expect(Number(bytes)).toBeLessThanOrEqual(0.75 * totalmem());
  });

  it('says what to install if there is only one that is too old', async () => {
    const data = new DataDir();

    const { code, stderr } = await runCommand([], { ...data.settings, PATH: folderWithOldRedis(data) });

    expect([code, stderr]).toEqual([1, expect.stringMatching(/7\.0 or later.*is 6\.2\.14\. Install/)]);
  });

  it('refuses logins past MAX_MEMORY_MB, and still answers questions', async () => {
    const api = await new Command([], { ...new DataDir().settings, MAX_MEMORY_MB: '10' }).api();
    await api.record([123_456_789], '2020-05-17');

    const reply = await api.post('/v1/logins', { userId: 123_456_789, at: '2020-05-18' });

    expect(reply).toMatchObject(refusal(503, 'Redis is full', 'MAX_MEMORY_MB'));
    expect(await api.count({ to: '2020-05-17' })).toBe(1);
  });
});
