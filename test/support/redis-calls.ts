/** How often Redis ran each command during some work, those inside scripts included. */
export async function callsDuring({ client }, work) {
  await client.config('RESETSTAT');
  await work();
  const lines = (await client.info('commandstats')).matchAll(/^cmdstat_(\w+):calls=(\d+)/gm);
  return Object.fromEntries([...lines].map(([, command, calls]) => [command, Number(calls)]));
}
