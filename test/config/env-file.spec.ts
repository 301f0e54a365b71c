import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand } from '../support/command';
import { useRedis } from '../support/service';

const fixture = useRedis({ requirepass: 'pass#word' });

function rollUpWith(line) {
  const { url, directory } = fixture.redis;
  writeFileSync(join(directory, '.env'), `REDIS_URL=${url}\n${line}\n`);
  return runCommand(['rollup'], {}, { cwd: directory });
}

it('takes a password with a # from .env in quotes, and without them says to quote it', async () => {
  expect(await rollUpWith("REDIS_PASSWORD='pass#word'")).toMatchObject({ code: 0 });
  expect(await rollUpWith('REDIS_PASSWORD=pass#word')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('in .env, quote a value that holds a #'),
  });
});
