import { useBrowser } from '../support/browser';
import { addressOf, alertOf, button, control, enterKey, parameterOf, shows } from '../support/dashboard';
import { focused } from '../support/pickers';
import { useRedis } from '../support/service';
import { save } from '../support/traits';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

const REGULARS = { from: '-7d', to: 'yesterday', minDays: 2 };

let service;
beforeEach(async () => {
  await recordWorkedExample((service = await fixture.start()));
  await save(service, 'regulars', { segment: REGULARS, description: 'Twice a week', rollup: true });
});

const visit = (query, options?) => open(addressOf(service, { view: 'segments', ...query }), options);
const formOf = (page) =>
  Promise.all(['Name', 'Description', 'Days'].map((label) => control(page, label).inputValue()));
const says = (page, text) => page.getByText(text, { exact: true }).waitFor();
const stored = (name) => service.ask(`/v1/saved-segments/${name}`);
const names = async () => (await service.ask('/v1/saved-segments')).segments.map(({ name }) => name);

/** Holds back the page's next save. It gives the function that lets it go on, once the save has been sent. */
async function pressAndHoldSave(page) {
  let held;
  await page.route('**/saved-segments/*', (route) => void (held = route), { times: 1 });
  await button(page, 'Save').click();
  await shows(() => held !== undefined, true);
  return () => held.continue();
}

it('asks before it replaces a segment, even one saved at the same moment, and keeps what was entered', async () => {
  const page = await visit({ segment: { ...REGULARS, minDays: 3 } }, { expectedFailure: /status of 412/ });
  await control(page, 'Name').fill('loyal');
  await control(page, 'Description').fill('Mine');
  const goOn = await pressAndHoldSave(page);
  await save(service, 'loyal', { segment: REGULARS, description: 'Theirs' });
  await goOn();
  expect(await alertOf(page)).toMatch(/There is already a segment “loyal”.*at least 2 days.*“Theirs”/);
  expect((await stored('loyal')).description).toBe('Theirs');

  await button(page, 'Replace it').click();
  await says(page, 'Saved.');
  expect(await formOf(page)).toEqual(['loyal', 'Mine', '3']);
  expect(await stored('loyal')).toMatchObject({ description: 'Mine', segment: { minDays: 3 } });

  await control(page, 'Days').fill('1');
  await save(service, 'loyal', { segment: REGULARS, description: 'Theirs again' });
  await page.reload();
  await button(page, 'Save').click();
  expect(await alertOf(page)).toContain('“loyal” has been changed since you opened it');
  await button(page, 'Cancel').click();
  await page.getByRole('link', { name: 'Show what is saved' }).click();
  await shows(() => formOf(page), ['loyal', 'Theirs again', '2']);
});

it('keeps what is typed through a user and Back, and through a slow save', async () => {
  const page = await visit({ segment: REGULARS });
  await control(page, 'Name').fill('slow');
  await control(page, 'Description').fill('First');
  await page.locator('.ids a').first().click();
  await page.goBack();
  await shows(() => formOf(page), ['slow', 'First', '2']);

  const goOn = await pressAndHoldSave(page);
  await control(page, 'Days').fill('3');
  await control(page, 'Description').fill('Second');
  await goOn();
  await says(page, 'Your changes are not saved yet.');
  await page.keyboard.type(' try');
  expect(await formOf(page)).toEqual(['slow', 'Second try', '3']);
  expect(await stored('slow')).toMatchObject({ description: 'First', segment: REGULARS });

  await button(page, 'Save').click();
  await says(page, 'Saved.');
  expect(await service.listSegment({ saved: 'slow' })).toEqual([3, 23]);
});

it('gives the name of a discarded draft to no other, and saves no later draft as the one that was slow', async () => {
  const page = await visit({ saved: 'regulars' });
  await control(page, 'Name').fill('discarded');
  await page.getByRole('link', { name: 'Show what is saved' }).press('Enter');
  await shows(() => focused(page), 'Save');
  await page.goto(
    addressOf(service, { view: 'segments', saved: 'regulars', segment: { ...REGULARS, minDays: 4 } }),
  );
  await shows(() => formOf(page), ['regulars', 'Twice a week', '4']);
  await save(service, 'regulars', { segment: REGULARS, description: 'Theirs' });
  await button(page, 'Refresh').click();
  await says(page, 'It has been changed since you opened it.');

  await page.goto(addressOf(service, { view: 'segments', segment: REGULARS }));
  await control(page, 'Name').fill('slow');
  const goOn = await pressAndHoldSave(page);
  await page.getByRole('link', { name: 'New segment' }).press('Enter');
  await shows(() => focused(page), 'Match or not');
  await control(page, 'Name').fill('next');
  await goOn();
  await page.getByRole('listitem', { name: 'slow' }).waitFor();
  expect([parameterOf(page, 'saved'), await button(page, 'Rename').count()]).toEqual([null, 0]);

  await page.goto(addressOf(service, { view: 'segments', segment: { ...REGULARS, minDays: 5 } }));
  await shows(() => formOf(page), ['', '', '5']);
});

it('renames a segment with its key, its uses and its pins, and says so if the old name is left', async () => {
  const pinOf = (saved) =>
    `view=stickiness&${new URLSearchParams({ filter: JSON.stringify({ not: { saved } }) })}&from=-6d`;
  for (const name of ['regulars', 'others']) await service.post('/v1/pins', { name, query: pinOf(name) });
  await save(service, 'others', { segment: { not: { saved: 'regulars' } }, description: 'The rest' });
  const page = await visit({ saved: 'regulars' }, { expectedFailure: /ERR_CONNECTION_RESET/ });
  await control(page, 'Name').fill('loyal');
  await button(page, 'Rename').click();
  expect(await alertOf(page)).toContain(
    'The key rollcall:rollup:regulars will be deleted. “others” will use the new name.',
  );
  await button(page, 'Rename it').click();
  await says(page, 'Saved.');

  expect([await names(), parameterOf(page, 'saved')]).toEqual([['loyal', 'others'], 'loyal']);
  expect(await stored('others')).toMatchObject({
    segment: { not: { saved: 'loyal' } },
    description: 'The rest',
  });
  expect((await service.ask('/v1/pins')).pins).toMatchObject([
    { id: '1', name: 'regulars', query: pinOf('loyal') },
    { id: '2', name: 'others', query: pinOf('others') },
  ]);
  const bitcount = (name) => fixture.redis.client.bitcount(`rollcall:rollup:${name}`);
  expect([await bitcount('regulars'), await bitcount('loyal')]).toEqual([0, 3]);

  await control(page, 'Name').fill('twin');
  await button(page, 'Save as a copy').click();
  await says(page, 'Definition of “twin”');
  await page.route('**/saved-segments/twin?*', (route) => route.abort('connectionreset'));
  await control(page, 'Name').fill('double');
  await button(page, 'Rename').click();
  await button(page, 'Rename it').click();
  await page.getByText('It is saved as “double”, but “twin” is still there too.').waitFor();
  expect(await names()).toEqual(['double', 'loyal', 'others', 'twin']);
});

it('says that a link leads to a deleted segment, and shows no other in its place', async () => {
  const page = await visit({ saved: 'gone' });
  expect(await alertOf(page)).toContain('No segment is saved as “gone”');
  expect(await page.locator('.total, .group').count()).toBe(0);

  await page.goto(addressOf(service, { view: 'segments', saved: 'gone', segment: REGULARS }));
  await button(page, 'Save').click();
  await button(page, 'Save it anew').click();
  await says(page, 'Saved.');
  expect(await names()).toEqual(['gone', 'regulars']);
});

it("tells the key's own role beside Save, and keeps the draft while the key is changed", async () => {
  const keys = { READ_KEYS: 'reader-key-0123456789', ADMIN_KEYS: 'admin-key-0123456789' };
  const page = await open(addressOf(await fixture.start(keys), { view: 'segments' }), {
    expectedFailure: /status of 401/,
  });
  const note = () => control(page, 'Save the segment').getByRole('status').innerText();
  await enterKey(page, keys.READ_KEYS);
  expect(await note()).toBe('Yours is a read key, and saving needs an admin key.');

  await control(page, 'Name').fill('mine');
  await button(page, 'Forget key').click();
  await enterKey(page, keys.ADMIN_KEYS);
  expect([await note(), await control(page, 'Name').inputValue()]).toEqual(['', 'mine']);
});
