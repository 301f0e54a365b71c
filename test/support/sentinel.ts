import { eventually } from './eventually';
import { caughtUp, replicationOptions, TestRedis } from './redis';

const NAME = 'main';
const QUORUM = 2;

/** A real master, its replica and three Sentinels on loopback. Each is a `TestRedis`. */
export class TestSentinels {
  constructor(
    readonly servers,
    readonly sentinels,
  ) {}

  /** `downAfterMs` is how long a master may be silent before it is replaced. */
  static async start({ password, sentinelPassword, certificate, downAfterMs = 30_000 } = {}) {
    const startThree = (options) => Promise.all([1, 2, 3].map(() => TestRedis.start(options, certificate)));
    const master = await TestRedis.start(replicationOptions(password), certificate);
    const replica = await TestRedis.start(replicationOptions(password), certificate);
    const group = new TestSentinels(
      [master, replica],
      await startThree({ sentinel: true, ...(sentinelPassword && { requirepass: sentinelPassword }) }),
    );
    const watching = ['down-after-milliseconds', downAfterMs, 'failover-timeout', 3_000];
    await group.form([...watching, ...(password ? ['auth-pass', password] : [])]).catch(async (error) => {
      await group.stop();
      throw error;
    });
    return group;
  }

  /** The service's settings for this group, without the passwords. */
  get settings() {
    return { REDIS_SENTINELS: this.sentinels.map(({ url }) => url).join(), REDIS_MASTER: NAME };
  }

  /** The servers, in the roles that the Sentinels give them now. */
  async roles() {
    const [, port] = await this.sentinels[0].client.call('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', NAME);
    const master = this.servers.find((server) => server.port === Number(port));
    return { master, replica: this.servers.find((server) => server !== master) };
  }

  /** Waits until the group could survive the loss of its master. */
  async settled() {
    await eventually(async () => {
      const { master, replica } = await this.roles();
      expect(await replica.info('master_link_status')).toBe('up');
      for (const sentinel of this.sentinels) {
        expect(await sentinel.info('master0')).toMatch(
          `ok,address=127.0.0.1:${master.port},slaves=1,sentinels=3`,
        );
      }
    }, 50_000);
  }

  async stop() {
    await Promise.all([...this.servers, ...this.sentinels].map((node) => node.stop()));
  }

  private async form(watching) {
    const [master, replica] = this.servers;
    await replica.client.replicaof('127.0.0.1', master.port);
    await caughtUp(replica, master);
    for (const { client } of this.sentinels) {
      await client.call('SENTINEL', 'MONITOR', NAME, '127.0.0.1', master.port, QUORUM);
      await client.call('SENTINEL', 'SET', NAME, ...watching);
    }
  }
}
