/** How often Redis ran each command during some work, those inside scripts included. */
export async function callsDuring({ client }, work) {
  await client.config('RESETSTAT');
  await work();
  const lines = (await client.info('commandstats')).matchAll(/^cmdstat_(\w+):calls=(\d+)/gm);
  return Object.fromEntries([...lines].map(([, command, calls]) => [command, Number(calls)]));
}

/** The addresses of the connections that sent scripts, and of those that sent GETRANGE, during some work. */
export async function sendersDuring({ client }, work) {
  await client.config('SET', 'slowlog-log-slower-than', 0, 'slowlog-max-len', 100_000);
  await client.slowlog('RESET');
  await work();
  const entries = await client.slowlog('GET', -1);
  // Scripts spell their own commands in capitals.
  const sendersOf = (name) => [
    ...new Set(entries.filter(([, , , [command]]) => command === name).map(([, , , , address]) => address)),
  ];
  return { scripts: sendersOf('evalsha'), slices: sendersOf('getrange') };
}

export async function expectSlicesOnASecondSocket(redis, work) {
  const { scripts, slices } = await sendersDuring(redis, work);
  expect(slices).not.toEqual([]);
  expect(scripts).toHaveLength(1);
  expect(slices).not.toContain(scripts[0]);
}
