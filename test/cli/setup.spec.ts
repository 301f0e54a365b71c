import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from '../support/redis';

const ENSURE_REDIS = "await (await import('./scripts/system-packages.mjs')).ensureRedis()";

let PATH;
beforeEach(() => {
  PATH = temporaryDirectory();
  symlinkSync('/bin/sh', join(PATH, 'sh'));
});
afterEach(() => rmSync(PATH, { recursive: true }));

/** Runs the set-up's step for Redis on a PATH that holds only these shell scripts. */
function setUpWith(programs) {
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(PATH, name), `#!/bin/sh\n${script}`, { mode: 0o755 });
  }
  return spawnSync(process.execPath, ['--input-type=module', '-e', ENSURE_REDIS], {
    env: { PATH },
    encoding: 'utf8',
  });
}

describe('the set-up says what to install', () => {
  it("when the system's package is too old, and does not install that", () => {
    const { status, stderr } = setUpWith({
      'apt-get': ': >"$0.ran"',
      'apt-cache': 'echo "  Candidate: 5:6.0.16-1ubuntu1"',
    });

    expect([status, stderr]).toEqual([1, expect.stringMatching(/7\.0 or later.*6\.0\.16\. Install/)]);
    expect(existsSync(join(PATH, 'apt-get.ran'))).toBe(false);
  });

  it('when the installed Redis is too old', () => {
    const { status, stderr } = setUpWith({ 'redis-server': 'echo "Redis server v=6.2.14 sha=0"' });

    expect([status, stderr]).toEqual([1, expect.stringMatching(/7\.0 or later.*6\.2\.14\. Install/)]);
  });
});
