import { eventually } from './eventually';
import { caughtUp, freePort, replicationOptions, TestRedis } from './redis';

const SLOT_RANGES = [
  [0, 5_460],
  [5_461, 10_922],
  [10_923, 16_383],
];

const idOf = (node) => node.client.cluster('MYID');

/** A real Redis Cluster of three masters on loopback. Each node is a `TestRedis`. */
export class TestCluster {
  constructor(
    /** As they were at the start: `replicas[i]` follows `masters[i]`. */
    readonly masters,
    readonly replicas,
  ) {}

  /** `options` are further lines of each node's configuration. */
  static async start({ hasReplicas = false, password, certificate, options } = {}) {
    const startNode = async () =>
      TestRedis.start(
        {
          'cluster-enabled': 'yes',
          'cluster-port': await freePort(),
          ...replicationOptions(password),
          ...options,
        },
        certificate,
      );
    const startThree = () => Promise.all(SLOT_RANGES.map(startNode));
    const cluster = new TestCluster(await startThree(), hasReplicas ? await startThree() : []);
    await cluster.form().catch(async (error) => {
      await cluster.stop();
      throw error;
    });
    return cluster;
  }

  get nodes() {
    return [...this.masters, ...this.replicas];
  }

  /** The service's settings for this cluster, without the password. */
  get settings() {
    return { REDIS_CLUSTER: this.masters.map(({ url }) => url).join() };
  }

  /** The keys that match a pattern, for each master. */
  keys(pattern = '*') {
    return Promise.all(this.masters.map(({ client }) => client.keys(pattern)));
  }

  async flush() {
    await Promise.all(this.masters.map(({ client }) => client.flushall()));
  }

  async stop() {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }

  private async form() {
    for (const [index, { client }] of this.masters.entries()) {
      await client.cluster('SET-CONFIG-EPOCH', index + 1);
      await client.cluster('ADDSLOTSRANGE', ...SLOT_RANGES[index]);
    }
    for (const [index, node] of this.nodes.entries()) {
      const [, busPort] = await node.client.config('GET', 'cluster-port');
      for (const { client } of this.nodes.slice(0, index)) {
        await client.cluster('MEET', '127.0.0.1', node.port, busPort);
      }
    }
    for (const [index, replica] of this.replicas.entries()) {
      const master = this.masters[index];
      await eventually(async () => replica.client.cluster('REPLICATE', await idOf(master)));
      await caughtUp(replica, master);
    }
    for (const { client } of this.nodes) {
      await eventually(async () => {
        expect(await client.cluster('INFO')).toContain('cluster_state:ok');
        expect((await client.cluster('NODES')).match(/slave/g) ?? []).toHaveLength(this.replicas.length);
      });
    }
  }
}

/** Gives a spec file its own cluster, as `fixture.cluster`. It is emptied before each test. */
export function useCluster(options?) {
  const fixture = { cluster: undefined as TestCluster };
  beforeAll(async () => {
    fixture.cluster = await TestCluster.start(options);
  });
  beforeEach(() => fixture.cluster.flush());
  afterAll(() => fixture.cluster.stop());
  return fixture;
}
