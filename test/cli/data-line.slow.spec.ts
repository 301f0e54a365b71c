import { useCertificate } from '../support/certificate';
import { TestCluster } from '../support/cluster';
import { Command } from '../support/command';
import { forThisTest } from '../support/faults';
import { TestRedis } from '../support/redis';
import { TestSentinels } from '../support/sentinel';

const certificate = useCertificate();

async function lineFor(variables) {
  const service = new Command([], variables);
  await service.listening();
  return /Data +(.*)/.exec((await service.stop()).stdout)[1];
}

describe('the line that reaches the data', () => {
  it('suits TLS with a password', async () => {
    const { port } = await forThisTest(TestRedis.start({ requirepass: 'secret' }, certificate));
    const variables = {
      REDIS_URL: `rediss://:secret@localhost:${port}`,
      NODE_EXTRA_CA_CERTS: certificate.file,
    };

    expect(await lineFor(variables)).toBe(`redis-cli -h localhost -p ${port} --tls --askpass`);
  });

  it('suits a cluster', async () => {
    const { settings, masters } = await forThisTest(TestCluster.start());

    expect(await lineFor(settings)).toBe(`redis-cli -h 127.0.0.1 -p ${masters[0].port} -c`);
  });

  it("suits Sentinels, which do not want the master's password", async () => {
    const { settings, sentinels } = await forThisTest(TestSentinels.start({ password: 'secret' }));

    expect(await lineFor({ ...settings, REDIS_PASSWORD: 'secret' })).toBe(
      `redis-cli -h 127.0.0.1 -p ${sentinels[0].port} SENTINEL get-master-addr-by-name main`,
    );
  });
});
