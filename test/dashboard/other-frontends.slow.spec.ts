import { buildSync } from 'esbuild';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { useBrowser } from '../support/browser';
import { clientExample, useClientProject } from '../support/client-project';
import { button, shows } from '../support/dashboard';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

const KEY = 'an-admin-key-for-the-test';
const open = useBrowser();
const fixture = useRedis();
const addFile = useClientProject();

describe("docs/client.md's frontend, on another origin", () => {
  const site = createServer((_, response) => response.setHeader('Content-Type', 'text/html').end('<body>'));
  let origin;
  beforeAll(async () => {
    await once(site.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${site.address().port}`;
  });
  afterAll(() => void site.close());

  /** The page's text, or the error that the example threw. */
  async function runExample(settings, options?) {
    const service = await fixture.start({ ADMIN_KEYS: KEY, ...settings });
    await recordWorkedExample(service);
    const entry = addFile('frontend.mjs', clientExample('Read a report in a frontend', service.url));
    const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, format: 'esm', write: false });
    const page = await open(origin, options);
    await page.evaluate((key) => sessionStorage.setItem('readKey', key), KEY);
    const script = JSON.stringify(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
    return page.evaluate(`import(${script}).then(() => document.body.innerText, String)`);
  }

  it('reads a report through CORS_ORIGINS', async () => {
    expect((await runExample({ CORS_ORIGINS: origin })).split(/\n+/)).toEqual([
      '2020-05-17: 4',
      '2020-05-18: 4',
      '2020-05-19: 6',
      '2020-05-20: 0 so far',
    ]);
  });

  it('reads nothing without it', async () => {
    expect(await runExample({}, { expectedFailure: /CORS|ERR_FAILED/ })).toBe('TypeError: Failed to fetch');
  });
});

it('Swagger UI takes a key, and executes its examples as they stand', async () => {
  const service = await fixture.start({ ADMIN_KEYS: KEY });
  const page = await open(`${service.url}/docs`);
  await button(page, 'Authorize').click();
  await page.locator('.modal-ux input').fill(KEY);
  await page.locator('.modal-ux button.authorize').click();
  await page.locator('.modal-ux button.btn-done').click();

  async function execute(operationId) {
    const operation = page.locator(`.opblock[id$="-${operationId}"]`);
    await operation.locator('.opblock-summary-control').click();
    await operation.locator('.responses-table').waitFor();
    await button(operation, 'Execute').click();
    return JSON.parse(await operation.locator('.live-responses-table .highlight-code pre').innerText());
  }

  expect(await execute('recordLogin')).toEqual({ day: '2020-05-20', added: true });
  expect(await execute('listActive')).toEqual({ userIds: [42], nextCursor: null });
  expect(await execute('getActivity')).toEqual({ active: true });
  expect(await execute('countSegment')).toEqual({ count: 1, warnings: ['The event "purchase" has no data'] });

  const model = page.locator('#model-AndSegment');
  // With a hundred schemas or more, Swagger UI draws only those in view, so each step waits for a frame.
  await shows(async () => {
    if ((await model.count()) > 0) return true;
    await page.locator('.models-scroll').evaluate((list) => {
      list.scrollBy(0, list.clientHeight / 2);
      return new Promise(requestAnimationFrame);
    });
    return false;
  }, true);
  await model.getByRole('button').first().click();
  await shows(async () => (await model.innerText()).includes('and*'), true);
  expect(await page.locator('.errors-wrapper').count()).toBe(0);
});
