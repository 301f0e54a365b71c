import { useCertificate } from '../support/certificate';
import { TestCluster } from '../support/cluster';
import { Command, runCommand } from '../support/command';
import { TestRedis } from '../support/redis';
import { expectSlicesOnASecondSocket } from '../support/redis-calls';
import { TestSentinels } from '../support/sentinel';

// The nodes announce themselves as 127.0.0.1, which it does not name.
const certificate = useCertificate('DNS:localhost');
const trust = { NODE_EXTRA_CA_CERTS: certificate.file };

const PASSWORD = 'p@ss,w/ord';
const withPassword = (urls, password) =>
  urls.replaceAll('127.0.0.1', `:${encodeURIComponent(password)}@localhost`);

const SETUPS = {
  REDIS_URL: {
    start: () => TestRedis.start({ requirepass: PASSWORD }, certificate),
    masterOf: (redis) => redis,
    settingsFor: ({ url }, password) => ({ REDIS_URL: withPassword(url, password) }),
  },
  REDIS_CLUSTER: {
    start: () => TestCluster.start({ password: PASSWORD, certificate }),
    masterOf: async (cluster) => (await cluster.holdersOf('{0}')).master,
    settingsFor: ({ masters }, password) => ({ REDIS_CLUSTER: withPassword(masters[0].url, password) }),
  },
  REDIS_SENTINELS: {
    start: () => TestSentinels.start({ password: 'of-the-master', sentinelPassword: PASSWORD, certificate }),
    masterOf: async (group) => (await group.roles()).master,
    settingsFor: ({ settings }, password) => ({
      ...settings,
      REDIS_SENTINELS: withPassword(settings.REDIS_SENTINELS, password),
      REDIS_PASSWORD: 'of-the-master',
    }),
  },
};

describe.each(Object.entries(SETUPS))(
  '%s with a password and TLS',
  (setting, { start, masterOf, settingsFor }) => {
    let servers;

    beforeAll(async () => {
      servers = await start();
    });
    afterAll(() => servers.stop());

    it('records and counts, and never prints the password', async () => {
      const command = new Command([], { ...settingsFor(servers, PASSWORD), ...trust });
      const api = await command.api();

      await api.record([1, 1_000_001, 2_000_001, 3_000_001], '2020-05-17');

      expect(await api.count({ to: '2020-05-17' })).toBe(4);
      const { code, stdout, stderr } = await command.stop();
      expect(code).toBe(0);
      expect(stdout + stderr).not.toMatch(/p(@|%40)ss|of-the-master/);
    });

    it('fetches slices on a second socket', async () => {
      const command = new Command([], { ...settingsFor(servers, PASSWORD), ...trust });
      const api = await command.api();
      await api.record([8], '2020-05-16');
      const segment = { from: '2020-05-16', to: '2020-05-16' };

      await expectSlicesOnASecondSocket(await masterOf(servers), async () => {
        expect(await api.post('/v1/segments/export', { segment })).toMatchObject({ body: 'user_id\n8\n' });
      });

      await command.stop();
    });

    it('stops the start at a wrong password, without showing it', async () => {
      const { code, stdout, stderr } = await runCommand([], {
        ...settingsFor(servers, 'mistaken'),
        ...trust,
      });

      expect(code).toBe(1);
      expect(stderr).toMatch(
        new RegExp(`Cannot use the Redis of ${setting}: .*check the user name and password`),
      );
      expect(stdout + stderr).not.toContain('mistaken');
    });

    it('stops the start at a certificate that it does not trust', async () => {
      const { code, stderr } = await runCommand([], settingsFor(servers, PASSWORD));

      expect(code).toBe(1);
      expect(stderr).toMatch(/self-signed certificate.*NODE_EXTRA_CA_CERTS/);
    });

    it('stops the start at a certificate for another host', async () => {
      const settings = settingsFor(servers, PASSWORD);
      settings[setting] = settings[setting].replaceAll('localhost', '127.0.0.1');

      const { code, stderr } = await runCommand([], { ...settings, ...trust });

      expect(code).toBe(1);
      expect(stderr).toContain('use a host name that its certificate lists');
    });
  },
);
