import { useBrowser } from '../support/browser';
import { Command } from '../support/command';
import {
  addressOf,
  button,
  card,
  cardCount,
  chartTable,
  control,
  DAU,
  listedIds,
  numbersOf,
  settled,
  shows,
} from '../support/dashboard';
import { focused } from '../support/pickers';
import { freePort } from '../support/redis';
import { useRedis } from '../support/service';
import { range } from '../support/traits';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

const alertsOf = (page) => page.getByRole('alert').allTextContents();

/** Runs in the page, where a request is seen the moment that it starts. */
function countOpenRequests() {
  const send = window.fetch;
  window.openRequests = 0;
  window.fetch = async (...request) => {
    window.openRequests++;
    try {
      const response = await send(...request);
      await response.clone().arrayBuffer();
      return response;
    } finally {
      window.openRequests--;
    }
  };
}

/** Opens a page whose timers the test can move on, so that it need not wait for them. */
async function openWithClock(url, options?) {
  const page = await open('about:blank', options);
  await page.addInitScript(countOpenRequests);
  await page.clock.install();
  await page.goto(url);
  return settled(page);
}

const answered = (page) => shows(() => page.evaluate(() => window.openRequests), 0);

/** Time waits for open requests. Otherwise their deadline could pass first, and the page would see an outage. */
async function passSeconds(page, seconds) {
  for (let second = 0; second < seconds; second++) {
    await answered(page);
    await page.clock.fastForward(1000);
  }
}

/** Lets the page's time pass until `read` gives the expected value. */
const showsInTime = (page, read, expected) => shows(() => passSeconds(page, 1).then(read), expected);

async function serve(PORT = 0) {
  const command = new Command([], { REDIS_URL: fixture.redis.url, PORT });
  return { command, service: await command.api() };
}

it("drops the old event's numbers while a frozen service is asked, times out, and recovers with it", async () => {
  const { command, service } = await serve();
  await service.record([1, 2, 3], '2020-05-19');
  await service.record([1], '2020-05-19', 'purchase');
  const page = await openWithClock(addressOf(service, { to: '2020-05-19' }));
  expect(await cardCount(page, DAU)).toBe(3);

  command.process.kill('SIGSTOP');
  try {
    await control(page, 'Event').selectOption('purchase');
    expect(await card(page, DAU).or(page.locator('canvas')).count()).toBe(0);
    expect(await page.getByText('Loading…').count()).toBe(3);
    await page.clock.runFor(30_000);
    expect(await page.locator('.outage').innerText()).toContain('The service did not answer in time.');
    await page.clock.runFor(6000);
    await shows(
      () => page.locator('.failure p').allTextContents(),
      Array(2).fill('The service did not answer in time.'),
    );
  } finally {
    command.process.kill('SIGCONT');
  }
  await showsInTime(page, () => alertsOf(page), []);
  expect(await cardCount(page, DAU)).toBe(1);
});

it('says that the service has stopped, on an empty page and a full one, and recovers when it is back', async () => {
  const port = await freePort();
  const first = await serve(port);
  const url = addressOf(first.service, { to: '2020-05-19' });
  const empty = await openWithClock(url, { expectedFailure: /ERR_/ });
  await empty.clock.pauseAt(Date.now() + 60_000);
  await answered(empty);
  await recordWorkedExample(first.service);
  const full = await openWithClock(url, { expectedFailure: /ERR_/ });

  await first.command.stop();
  for (const page of [empty, full]) {
    const notice = [expect.stringContaining('The service could not be reached.')];
    await showsInTime(page, () => page.locator('.outage').allTextContents(), notice);
  }
  await empty.clock.resume();
  await button(full, 'Refresh').click();
  await shows(() => full.locator('.failure').count(), 2);
  expect(await full.locator('.card, canvas').count()).toBe(0);

  await serve(port);
  for (const page of [empty, full]) {
    await showsInTime(page, () => alertsOf(page), []);
    expect(await cardCount(page, DAU)).toBe(6);
  }
});

it('asks the whole screen again with a new range, and gives today one number while logins arrive', async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  const page = await settled(await open(service.url));
  const table = await chartTable(page);

  let [user, recorded] = [100, service.record([99], 'yesterday')];
  await page.route(/v1.(segments|reports)/, async (route) => {
    const reply = (recorded = recorded.then(() => service.record([user++])).then(() => route.fetch()));
    await route.fulfill({ response: await reply });
  });
  await control(page, 'Range').selectOption('Last 7 days');

  await settled(page);
  const [yesterday, today] = (await numbersOf(table)).slice(-2).flat();
  expect([await cardCount(page, DAU), yesterday]).toEqual([7, 7]);
  expect(today).toBeGreaterThan(0);
  expect(await cardCount(page, 'Today so far')).toBe(today);
});

it('shows what changed during an outage as soon as its notice goes', async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  const page = await openWithClock(service.url, { expectedFailure: /ERR_INTERNET/ });

  await page.route('**/v1/**', (route) => route.abort('internetdisconnected'));
  await showsInTime(page, () => page.locator('.outage').count(), 1);
  await service.record([99], 'yesterday');
  expect(await cardCount(page, DAU)).toBe(6);
  await page.unrouteAll();

  await showsInTime(page, () => alertsOf(page), []);
  expect(await cardCount(page, DAU)).toBe(7);
});

it('keeps the count of those online up to date, and lists them', async () => {
  const service = await fixture.start({ RECENT_HOURS: '2' });
  await service.record([1, 2]);
  const page = await openWithClock(service.url, { expectedFailure: /503/ });
  await shows(() => page.locator('.online').innerText(), '2 online now');

  await service.record([3]);
  await showsInTime(page, () => page.locator('.online').innerText(), '3 online now');
  await page.locator('.online').click();
  expect(await listedIds(page)).toEqual(['1', '2', '3']);

  let [refusals, reports] = [0, 0];
  page.on('request', (request) => (reports += Number(request.url().includes('/v1/reports/'))));
  await page.route('**/v1/active/online*', (route) => {
    refusals++;
    return route.fulfill({ status: 503, json: { message: 'Busy' } });
  });
  await showsInTime(page, () => refusals >= 3, true);
  expect([await page.getByText('Who is online is not known').count(), reports]).toEqual([1, 0]);
});

it('moves on to the next day by itself, in its cards and in the count and ids of an open list', async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  await service.record([7, 9], 'today');
  const page = await openWithClock(addressOf(service, { list: { from: 'yesterday', to: 'yesterday' } }));
  expect(await listedIds(page)).toHaveLength(6);

  service.clock.set('2020-05-21T00:00:01Z');
  await showsInTime(page, () => page.locator('.total, .ids a').allTextContents(), ['2', '7', '9']);
  expect(await cardCount(page, DAU)).toBe(2);
  await shows(
    () => card(page, 'week_logined').locator('.state').innerText(),
    'Key behind; counted from the days',
  );
});

it('looks an id up anew each time, and tries again with the id on screen', async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  const page = await open(addressOf(service, { view: 'user', user: 8 }), { expectedFailure: /ERR_INTERNET/ });
  await page.getByText(/Did “view” on 1 day/).waitFor();
  await service.record([8]);
  await button(page, 'Look up').click();
  await page.getByText(/Did “view” on 2 days/).waitFor();

  await page.route('**/v1/users/8/**', (route) => route.abort('internetdisconnected'));
  await button(page, 'Look up').click();
  await button(page, 'Try again').waitFor();
  await control(page, 'User id').fill('23');
  await button(page, 'Try again').click();
  await page.getByRole('heading', { name: 'User 23' }).waitFor();
});

it("counts a list again with each of its pages, and ends it on the count's last id", async () => {
  const service = await fixture.start();
  await service.record(range(61));
  const page = await settled(await open(addressOf(service, { view: 'segments' })));
  await page.route('**/v1/segments/users', async (route) => {
    await service.record([62]);
    await route.continue();
  });
  await service.record([61]);
  await button(page, 'Next').click();

  await shows(() => page.locator('.total, .ids a').allTextContents(), ['63', '60', '61', '62']);
  expect(await focused(page)).toBe('Next');
});

it('asks the page again three times for a question that keeps failing, and then leaves it', async () => {
  const service = await fixture.start();
  await service.record([1, 2]);
  const page = await openWithClock(addressOf(service, { view: 'segments' }), { expectedFailure: /503/ });
  let asked = 0;
  await page.route('**/v1/segments/users', (route) => {
    asked++;
    return route.fulfill({ status: 503, json: { message: 'Too busy' } });
  });

  await button(page, 'Refresh').click();
  await passSeconds(page, 120);
  expect([await alertsOf(await settled(page)), asked]).toEqual([['Too busy.Try again'], 4]);
});
