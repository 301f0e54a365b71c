import { createClient } from '../../dist/client';
import { useBrowser } from '../support/browser';
import { addressOf, control, settled, shows } from '../support/dashboard';
import { useRedis } from '../support/service';
import { assign, range } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

const PHONE = { viewport: { width: 390, height: 700 } };
const LONG = 'Enterprise_annual_with_premium_support_and_single_sign_on_for_the_EMEA_region';
const EVENT = `finished_${LONG}`;

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  const userIds = range(14_000);
  await service.record(userIds, 'yesterday');
  await createClient({ baseUrl: service.url }).recordBatch({
    userIds,
    event: EVENT,
    properties: { tier: LONG },
  });
  const pairs = userIds.slice(0, 13_000).map((id) => [id, `${LONG}_${id % 12}`]);
  await assign(service, 'plan', pairs);
});

/** The headings of the columns that cannot be seen whole beside their rows' names, wherever their table is scrolled. */
const cutColumns = (page) =>
  page.locator('.table .scroller').evaluateAll((boxes) =>
    boxes.flatMap((box) => {
      const [names, ...columns] = box.querySelectorAll('thead tr:first-child th');
      const cut = columns.filter((one) => names.offsetWidth + one.offsetWidth > box.clientWidth + 1);
      return cut.map(({ textContent }) => textContent);
    }),
  );

it('leaves room for every number beside long names, in every table', async () => {
  const page = await open('about:blank', PHONE);
  for (const query of [
    { by: 'plan', from: '-2d', table: 'Active users' },
    { view: 'funnel', steps: ['view', EVENT], by: 'plan', table: 'Days to convert' },
    { view: 'accounts' },
    { view: 'user', user: 1 },
    { view: 'data' },
  ]) {
    await page.goto(addressOf(service, query));
    await (await settled(page)).locator('table').first().waitFor();
    expect([query, await cutColumns(page)]).toEqual([query, []]);
    expect([query, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([query, 390]);
  }
});

it('stops between two columns, so that no number loses its first digits under the names', async () => {
  const page = await open(addressOf(service, { view: 'stickiness', by: 'plan', table: 'Stickiness' }), PHONE);
  const scroller = page.locator('.scroller', { has: control(page, 'Stickiness') });
  const halfCovered = () =>
    scroller.evaluate((box) => {
      const edge = box.querySelector('tbody th').getBoundingClientRect().right;
      const numbers = [...box.querySelectorAll('tbody a')].map((link) => link.getBoundingClientRect());
      return numbers.filter(({ left, right }) => left < edge - 1 && right > edge + 1).length;
    });

  for (const left of [...range(12).map((step) => 20 + 23 * step), 9999]) {
    await scroller.evaluate((box, to) => box.scrollTo(to, 0), left);
    await shows(halfCovered, 0);
  }
  expect(await scroller.evaluate((box) => box.scrollLeft)).toBeGreaterThan(500);
});
