import { useBrowser } from '../support/browser';
import { button, control, enterKey, shows } from '../support/dashboard';
import { behindNginx } from '../support/nginx';
import { useRedis } from '../support/service';

const KEY = 'an-admin-key-for-the-test';
const open = useBrowser();
const fixture = useRedis();

let service, page;

// Behind a proxy, so that each test also shows that Execute finds BASE_PATH.
beforeEach(async () => {
  service = await fixture.start({ ADMIN_KEYS: KEY, BASE_PATH: '/rollcall' });
  page = await open(`${await behindNginx(service)}/docs`);
  await page.locator('.auth-wrapper button.authorize').click();
  await page.locator('.modal-ux input').fill(KEY);
  await page.locator('.modal-ux button.authorize').click();
  await page.locator('.modal-ux button.btn-done').click();
});

async function expand(operationId) {
  const operation = page.locator(`.opblock[id$="-${operationId}"]`);
  await operation.locator('.opblock-summary-control').click();
  await operation.locator('.responses-table').waitFor();
  return operation;
}

async function execute(operation) {
  const reply = page.waitForResponse(/\/rollcall\/v1\//);
  await operation.getByRole('button', { name: 'Execute' }).click();
  return (await reply).json();
}

const chooseType = (operation, type) => operation.getByLabel('Request content type').selectOption(type);

describe('Swagger UI', () => {
  it("executes the import's example of each type, and then a file that is picked", async () => {
    const operation = await expand('importFile');
    for (const type of ['text/csv', 'application/x-ndjson', 'application/json']) {
      await chooseType(operation, type);

      expect([type, await execute(operation)]).toMatchObject([type, { recorded: 2 }]);
    }

    await chooseType(operation, 'text/csv');
    const buffer = Buffer.from('user_id,date\n3,2020-05-17\n8,2020-05-17\n9,2020-05-17\n');
    await operation
      .getByLabel('Send a file')
      .setInputFiles({ name: 'logins.csv', mimeType: 'text/csv', buffer });

    expect(await execute(operation)).toMatchObject({ recorded: 3 });
    expect(await service.list({ to: '2020-05-17' })).toEqual([3, 8, 9]);
  });

  it('sends the file that its picker names, also after reopening, a cancelled dialog and Reset', async () => {
    const operation = await expand('importFile');
    const picker = operation.getByLabel('Send a file');
    const named = () => picker.evaluate(({ files }) => files[0]?.name);
    const buffer = Buffer.from('user_id,date\n3,2020-05-17\n');
    await picker.setInputFiles({ name: 'one.csv', mimeType: 'text/csv', buffer });

    await operation.locator('.opblock-summary-control').click();
    await picker.waitFor({ state: 'detached' });
    await expand('importFile');
    await shows(named, 'one.csv');
    await picker.setInputFiles([]);
    await shows(named, 'one.csv');
    expect(await execute(operation)).toMatchObject({ recorded: 1 });

    await button(operation, 'Reset').click();
    await shows(named, undefined);
    expect(await operation.locator('textarea').inputValue()).toContain('yesterday');
    expect(await execute(operation)).toMatchObject({ recorded: 2 });
  });

  it("forgets its key with the dashboard's, and the other way round", async () => {
    const docs = page.url().replace(/#.*/, '');
    const home = docs.replace(/docs$/, '');
    const other = await page.context().newPage();
    await other.goto(home);
    await enterKey(other, KEY);
    await other.goto(docs);
    await other.locator('.auth-wrapper button.locked').click();
    await other.locator('.modal-ux').getByText('Logout').click();
    await other.locator('.modal-ux input').fill(KEY);
    await other.locator('.modal-ux button.authorize').click();
    await other.goto(home);
    await control(other, 'Key').waitFor();

    await enterKey(other, KEY);
    await button(other, 'Forget key').click();
    await page.locator('.auth-wrapper button.unlocked').waitFor();
    expect(await other.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(KEY);
  });

  it('keeps the key over a reload', async () => {
    await page.reload();

    expect(await execute(await expand('countActive'))).toMatchObject({ count: 0 });
  });
});
