import { execFileSync } from 'node:child_process';
import { Command } from '../support/command';
import { DataDir } from '../support/data-dir';
import { redisProgram } from '../support/redis';
import { useRedis } from '../support/service';

/** Lines of INFO, for `npm run test:redis8` and `npm run test:valkey9`. */
const ASKED_FOR = {
  redis8: [/^redis_version:8\./m, /^io_threads_active:1/m, /^io_thread_3:/m],
  valkey9: [/^valkey_version:9\./m],
};

const fixture = useRedis();

function expectServerUnderTest(info) {
  const [, build] = /build=(\w+)/.exec(execFileSync(redisProgram(), ['--version'], { encoding: 'utf8' }));
  expect(info).toContain(`redis_build_id:${build}`);
  const { TEST_SERVER } = process.env;
  for (const line of TEST_SERVER ? ASKED_FOR[TEST_SERVER] : []) expect(info).toMatch(line);
}

describe('the server that this run is meant for', () => {
  it('is what a test starts', async () => {
    expectServerUnderTest(await fixture.redis.client.info('everything'));
  });

  it("is a command's private Redis", async () => {
    const data = new DataDir();
    await new Command([], data.settings).api();

    expectServerUnderTest(await data.call('INFO', 'everything'));
  });
});
