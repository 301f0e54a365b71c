import { eventually } from './eventually';
import { caughtUp, freePort, replicationOptions, TestRedis } from './redis';

const SLOT_RANGES = [
  [0, 5_460],
  [5_461, 10_922],
  [10_923, 16_383],
];

const idOf = (node) => node.client.cluster('MYID');

async function startNode({ password, certificate, options } = {}) {
  const clustered = { 'cluster-enabled': 'yes', 'cluster-port': await freePort() };
  return TestRedis.start({ ...clustered, ...replicationOptions(password), ...options }, certificate);
}

async function introduce(node, others) {
  const [, busPort] = await node.client.config('GET', 'cluster-port');
  for (const { client } of others) await client.cluster('MEET', '127.0.0.1', node.port, busPort);
}

/** A real Redis Cluster of three masters on loopback. Each node is a `TestRedis`. */
export class TestCluster {
  constructor(
    /** As they were at the start: `replicas[i]` follows `masters[i]`. */
    readonly masters,
    readonly replicas,
  ) {}

  /** `options` are further lines of each node's configuration. */
  static async start({ hasReplicas = false, password, certificate, options } = {}) {
    const startThree = () =>
      Promise.all(SLOT_RANGES.map(() => startNode({ password, certificate, options })));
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

  /** The master that holds a key now, and its replica. */
  async holdersOf(key, asked = this.masters[0]) {
    const slot = await asked.client.cluster('KEYSLOT', key);
    const ranges = await asked.client.cluster('SLOTS');
    const [, , ...holders] = ranges.find(([first, last]) => first <= slot && slot <= last);
    const [master, replica] = holders.map(([, port]) => this.nodes.find((node) => node.port === port));
    return { slot, master, replica };
  }

  /** Moves a key's slot to the next master, as `redis-cli --cluster reshard` does, with a stop halfway. */
  async migrate(key, halfway) {
    const { slot, master: source } = await this.holdersOf(key);
    const target = this.masters[(this.masters.indexOf(source) + 1) % this.masters.length];
    const move = async (most) => {
      const keys = await source.client.cluster('GETKEYSINSLOT', slot, most);
      if (keys.length > 0)
        await source.client.migrate('127.0.0.1', target.port, '', 0, 9_000, 'KEYS', ...keys);
      return keys.length;
    };
    await target.client.cluster('SETSLOT', slot, 'IMPORTING', await idOf(source));
    await source.client.cluster('SETSLOT', slot, 'MIGRATING', await idOf(target));
    await move(Math.ceil((await source.client.cluster('COUNTKEYSINSLOT', slot)) / 2));
    await halfway(target);
    while ((await move(100)) > 0);
    for (const { client } of new Set([target, source, ...this.masters])) {
      await client.cluster('SETSLOT', slot, 'NODE', await idOf(target));
    }
  }

  /** Adds a master that holds no slot yet, and stays a master whenever it holds none again. */
  async grow() {
    const others = this.nodes;
    this.masters.push(await startNode({ options: { 'cluster-allow-replica-migration': 'no' } }));
    await introduce(this.masters.at(-1), others);
    await this.settled();
  }

  /** Waits until every node finds the cluster whole. */
  async settled() {
    for (const { client } of this.nodes) {
      await eventually(async () => {
        expect(await client.cluster('INFO')).toContain('cluster_state:ok');
        const known = await client.cluster('NODES');
        expect(known.match(/master -/g)).toHaveLength(this.masters.length);
        expect(known.match(/slave /g) ?? []).toHaveLength(this.replicas.length);
        expect(known).not.toMatch(/fail[ ?]|handshake/);
      }, 50_000);
    }
  }

  async stop() {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }

  private async form() {
    for (const [index, { client }] of this.masters.entries()) {
      await client.cluster('SET-CONFIG-EPOCH', index + 1);
      await client.cluster('ADDSLOTSRANGE', ...SLOT_RANGES[index]);
    }
    for (const [index, node] of this.nodes.entries()) await introduce(node, this.nodes.slice(0, index));
    for (const [index, replica] of this.replicas.entries()) {
      const master = this.masters[index];
      await eventually(async () => replica.client.cluster('REPLICATE', await idOf(master)));
      await caughtUp(replica, master);
    }
    await this.settled();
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
