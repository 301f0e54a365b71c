import { refusal } from '../support/api';
import { useCluster } from '../support/cluster';
import { eventually } from '../support/eventually';
import { broken, startService, untilReady } from '../support/faults';
import { scriptNaming, Tap } from '../support/tap';

// A held command would fail with its connection, and hide whether the service checks for itself. So these
// tests use a cluster, where one master's connection can be replaced while another's command goes through.
const fixture = useCluster();

let service, tap, master, otherMaster;

/** Makes the cluster name a tap as the address of a master. */
async function tapInto(node) {
  const tap = await Tap.before(node);
  const { port } = new URL(tap.url);
  await node.client.config('SET', 'cluster-announce-port', port);
  for (const { client } of fixture.cluster.masters) {
    await eventually(async () => expect(await client.cluster('NODES')).toContain(`:${port}@`));
  }
  return tap;
}

beforeAll(async () => {
  ({ master } = await fixture.cluster.holdersOf('{0}'));
  otherMaster = fixture.cluster.masters.find((node) => node !== master);
});

beforeEach(async () => {
  tap = await tapInto(master);
  service = await startService({ REDIS_CLUSTER: otherMaster.url, USER_IDS: 'string' });
  await service.record(['ann']);
});

async function replaceConnection() {
  await otherMaster.client.client('KILL', 'TYPE', 'normal');
  await eventually(() => expect(service.logs.join()).toContain('Lost the connection'));
}

const duringLookup = (work) =>
  tap.strike({ before: scriptNaming('{0}rollcall:ids:'), work, fault: replaceConnection });

it('a page fails if a connection is replaced while its ids are being looked up', async () => {
  const reply = await duringLookup(() => service.get('/v1/active/users'));

  expect(reply).toMatchObject(refusal(503, 'Redis is unavailable'));
  await untilReady(service);
  expect(await service.list()).toEqual(['ann']);
});

it('an export fails if a connection is replaced while its last users are being looked up', async () => {
  const work = () => service.post('/v1/segments/export', { segment: { from: 'today' } }).catch(broken);

  expect([503, 'broken']).toContain((await duringLookup(work)).status);
  await untilReady(service);
  expect(await work()).toMatchObject({ status: 200, body: 'user_id\nann\n' });
});
