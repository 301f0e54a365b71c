import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createServer, connect as connectTls } from 'node:tls';
import { useCertificate } from '../support/certificate';
import { TestCluster } from '../support/cluster';
import { forThisTest, startService } from '../support/faults';
import { TestRedis } from '../support/redis';

const certificate = useCertificate();

/** A TLS proxy that, like a hosting service's, lets a client through only if it sends SNI. Gives its port. */
async function routerTo({ port }, { isTls = false } = {}) {
  const [cert, key] = [readFileSync(certificate.file), readFileSync(certificate.keyFile)];
  const server = createServer({ cert, key }, (client) => {
    if (client.servername !== 'localhost') return client.destroy();
    const upstream = isTls ? connectTls(port, '127.0.0.1', { ca: cert }) : connect(port, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on('error', () => undefined).on('close', () => to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await forThisTest({ stop: () => server.close() });
  return server.address().port;
}

async function expectToWork(variables) {
  const service = await startService({ ...variables, REDIS_CA_FILE: certificate.file });
  await service.record([8]);

  expect((await service.post('/v1/segments/export', { segment: { from: 'today' } })).body).toBe(
    'user_id\n8\n',
  );
}

describe('behind a proxy that routes by SNI, with a private issuer, Rollcall reaches', () => {
  it('one server', async () => {
    const port = await routerTo(await forThisTest(TestRedis.start()));

    await expectToWork({ REDIS_URL: `redis://localhost:${port}?ssl=true` });
  });

  it("a Cluster's seed", async () => {
    const { masters } = await forThisTest(TestCluster.start({ certificate }));

    await expectToWork({
      REDIS_CLUSTER: `rediss://localhost:${await routerTo(masters[0], { isTls: true })}`,
    });
  });

  it('a Sentinel, and the master that it names', async () => {
    const masterPort = await routerTo(await forThisTest(TestRedis.start()));
    const sentinel = await forThisTest(TestRedis.start({ sentinel: true }));
    for (const name of ['resolve-hostnames', 'announce-hostnames']) {
      await sentinel.client.call('SENTINEL', 'CONFIG', 'SET', name, 'yes');
    }
    await sentinel.client.call('SENTINEL', 'MONITOR', 'main', 'localhost', masterPort, 2);

    await expectToWork({
      REDIS_SENTINELS: `rediss://localhost:${await routerTo(sentinel)}`,
      REDIS_MASTER: 'main',
    });
  });
});
