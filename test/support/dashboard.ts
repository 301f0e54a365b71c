import { readFileSync } from 'node:fs';
import { bodyOf } from './api';
import { eventually } from './eventually';
import { PATIENCE_MS } from './browser';
import { shift } from './model';
import { setTraits } from './traits';

export const VIEWS = [
  'board',
  'overview',
  'hours',
  'retention',
  'signals',
  'lifecycle',
  'stickiness',
  'funnel',
  'experiment',
  'segments',
  'user',
  'accounts',
  'leaderboard',
  'data',
];

export const DAU = 'Daily active (DAU)';

/** 300 users who sign up over the 75 days up to the test clock's today, and come at different rhythms. */
export async function recordHistory(service) {
  const users = Array.from({ length: 300 }, (_, user) => user);
  for (let day = 0; day < 75; day++) {
    const visitors = users.filter(
      (user) => user < 4 * (day + 1) && (day + (user >> 2)) % (1 + (user % 9)) === 0,
    );
    const at = shift('2020-05-20', day - 74);
    await service.record(visitors, at);
    await service.record(
      visitors.filter((user) => (user + day) % 5 === 0),
      at,
      'purchase',
    );
  }
  await service.tick();
}

/** Gives two thirds of those users a plan, and most of them one of twelve countries. */
export async function recordTraits(service) {
  const usersWith = (divisor, rest) =>
    Array.from({ length: 300 }, (_, user) => user).filter((user) => user % divisor === rest);
  await setTraits(service, usersWith(3, 0), { plan: 'pro' });
  await setTraits(service, usersWith(3, 1), { plan: 'free' });
  for (let rest = 0; rest < 12; rest++)
    await setTraits(service, usersWith(13, rest), { country: `c${rest}` });
}

/** An address of the dashboard. An object is written as JSON, and a list as a repeated parameter. */
export function addressOf({ url }, query = {}) {
  const spelled = (value) => (typeof value === 'object' ? JSON.stringify(value) : value);
  const parameters = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, spelled(value)]),
  );
  return `${url}/?${new URLSearchParams(parameters)}`;
}

export const parameterOf = (page, name) => new URL(page.url()).searchParams.get(name);

/** Waits until `read` gives the expected value. */
export const shows = (read, expected) =>
  eventually(async () => expect(await read()).toEqual(expected), PATIENCE_MS);

/** Waits until a view is there, and nothing in it is loading. */
export async function settled(page) {
  await page.locator('main:has(h1):not(:has([aria-busy=true]))').waitFor();
  return page;
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
export const control = (page, name) => page.locator(`[aria-label="${name}"]`);
export const tab = (page, name) => control(page, 'Views').getByRole('link', { name });
export const alertOf = (page) => page.getByRole('alert').first().innerText();
export const markedFields = (page) =>
  page.locator('[aria-invalid=true]').evaluateAll((all) => all.map((field) => field.ariaLabel));
export const card = (page, label) => page.locator('.card', { has: page.getByText(label, { exact: true }) });
export const numberIn = async (element) => Number((await element.innerText()).replaceAll(',', ''));
export const cardCount = (page, label) => numberIn(card(page, label).locator('strong'));

/** The numbers in each row of a table. Of a heat map's cells, the counts. */
export function numbersOf(table) {
  return table
    .locator('tbody tr')
    .evaluateAll((rows) =>
      rows.map((row) =>
        [...row.querySelectorAll('td')].map((cell) =>
          Number((cell.querySelector('small') ?? cell).textContent.replaceAll(',', '')),
        ),
      ),
    );
}

/** Shows the table of the view's chart. */
export async function chartTable(page) {
  await button(await settled(page), 'Show table')
    .first()
    .click();
  await page.locator('table.numbers').waitFor();
  return page.locator('table.numbers');
}

/** The ids of the list on the page, read by pressing Next to the end. They must be as many as it says. */
export async function listedIds(page) {
  const total = page.locator('.total');
  await total.waitFor();
  const ids = [];
  for (;;) {
    ids.push(...(await (await settled(page)).locator('.ids a').allTextContents()));
    const next = page.locator('.pager button[aria-disabled=false]', { hasText: 'Next' });
    if ((await next.count()) === 0) break;
    await next.click();
  }
  expect(ids).toHaveLength(await numberIn(total));
  return ids;
}

/** Closing goes back in the history, which takes a moment. Until then the page behind takes no keys. */
export async function closeList(page) {
  await button(page, 'Close').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Follows a count, reads its list, and closes it. */
export async function idsBehind(page, link) {
  await link.click();
  const ids = await listedIds(page);
  await closeList(page);
  return ids.map(Number);
}

/** Each count that links to a list must be the size of that list's segment. */
export async function expectLinksToMatch(page, service) {
  const links = await page.locator('main a[href*="list=%7B"]').evaluateAll((all) =>
    all.map((link) => ({
      href: link.href,
      text: (link.querySelector('strong, small') ?? link).textContent,
    })),
  );
  expect(links.length).toBeGreaterThan(2);
  for (const { href, text } of links) {
    const { list, listUnit: unit } = Object.fromEntries(new URL(href).searchParams);
    const { count } = bodyOf(await service.post('/v1/segments/count', { segment: JSON.parse(list), unit }));
    expect([list, text]).toEqual([list, count.toLocaleString('en')]);
  }
}

/** Presses a button, and gives the file that it saves. */
export async function download(page, name = 'Download CSV') {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  const bytes = readFileSync(await file.path());
  return { name: file.suggestedFilename(), bytes, text: bytes.toString() };
}

export async function enterKey(page, key) {
  await control(page, 'Key').fill(key);
  await page.keyboard.press('Enter');
}
