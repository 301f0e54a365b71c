import { useBrowser } from '../support/browser';
import { examplesOf, operationsOf } from '../support/openapi';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service, page;

async function start(settings) {
  service = await fixture.start(settings);
  page = await open(`${service.url}/docs`);
  // The page would draw its list of schemas again at every step.
  await page.locator('.models-control').click();
}

const blockOf = (operationId) => page.locator(`.opblock[id$="-${operationId}"]`);
// Unlike `click`, this does not wait for the page to stand still.
const press = (button) => button.dispatchEvent('click');
const toggle = (block) => press(block.locator('.opblock-summary-control'));

async function fill(block, name, text) {
  const input = block.locator(`[data-param-name="${name}"] input`);
  await input.fill(text);
  // Until then, the page takes the text only after a pause.
  await input.blur();
}

async function expand(operationId) {
  const block = blockOf(operationId);
  await toggle(block);
  await block.locator('.responses-table').waitFor();
  return block;
}

/** Presses Execute, and gives the request and its reply. */
async function execute(block) {
  const [response] = await Promise.all([
    page.waitForResponse((reply) => reply.request().resourceType() === 'fetch'),
    press(block.locator('button.execute')),
  ]);
  const request = response.request();
  const { pathname, searchParams } = new URL(request.url());
  const sent = comparable({
    method: request.method(),
    path: decodeURIComponent(pathname),
    query: [...searchParams],
    type: request.headers()['content-type'],
    body: request.postData() ?? undefined,
  });
  return { sent, status: response.status(), text: response.status() === 204 ? '' : await response.text() };
}

/** The request that an example describes. */
function requestOf({ method }, { path, query, headers, body }) {
  const pairs = Object.entries(query)
    .filter(([, values]) => values !== undefined)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, String(value)]));
  return comparable({ method, path, query: pairs, type: headers?.['content-type'], body });
}

/** Neither the order of different parameters nor the spacing of JSON matters. */
function comparable({ query, body, ...request }) {
  return {
    ...request,
    query: query.toSorted(([a], [b]) => a.localeCompare(b)),
    body: request.type === 'application/json' ? JSON.parse(body) : body,
  };
}

/** Chooses a body's example in the lists that the page has when there are several. */
async function choose(block, { requestBody }, { headers, title }) {
  if (Object.keys(requestBody?.content ?? {}).length > 1) {
    await block.getByLabel('Request content type').selectOption(headers['content-type']);
  }
  if (title) await block.locator('.opblock-section-request-body .examples-select select').selectOption(title);
}

/** The parameters that take JSON, each with the example in its description. */
function jsonExamplesOf({ parameters }) {
  const examples = parameters.map(({ name, description }) => [name, /`(\{.*?\})`/.exec(description)?.[1]]);
  return examples.filter(([, example], index) => example || parameters[index].schema['x-json-of']);
}

describe('Swagger UI', () => {
  it("sends each route's examples as the document has them, and each succeeds", async () => {
    await start({ RECENT_HOURS: '48' });
    const operations = operationsOf(await service.ask('/docs-json'));
    await blockOf(operations[0].operationId).waitFor();
    expect(await page.locator('.opblock').count()).toBe(operations.length);

    // The first examples store what the later ones ask about, so those that remove it come last.
    const removes = ({ method, tags }) => Number(method === 'DELETE' || tags.includes('Remove'));
    const jsonParameters = new Set();
    for (const operation of operations.toSorted((a, b) => removes(a) - removes(b))) {
      const { route, responses } = operation;
      const block = await expand(operation.operationId);
      const expectSuccess = async (example) => {
        const { sent, status, text } = await execute(block);
        expect({ route, sent }).toEqual({ route, sent: requestOf(operation, example) });
        expect({ route, status, text }).toEqual({ route, status: responses[200] ? 200 : 204, text });
      };

      const examples = examplesOf(operation);
      for (const example of examples) {
        await choose(block, operation, example);
        await expectSuccess(example);
      }

      const typed = jsonExamplesOf(operation);
      for (const [name, text] of typed) {
        await fill(block, name, text);
        jsonParameters.add(name);
      }
      const query = { ...examples[0].query, ...Object.fromEntries(typed) };
      if (typed.length > 0) await expectSuccess({ ...examples[0], query });
      await toggle(block);
    }
    expect([...jsonParameters]).toEqual(expect.arrayContaining(['filter', 'where']));
  });

  it('counts only the users of a filter, and does not take its fields for parameters', async () => {
    await start();
    await service.record([1, 2, 3], 'yesterday');
    await service.record([1, 2, 4, 5], 'today');
    await service.record([2, 3, 6], '-3d', 'purchase');
    await service.record([1], '-9d', 'purchase');
    const block = await expand('reportActive');

    await fill(block, 'from', 'yesterday');
    await fill(block, 'filter', '{"event":"purchase","from":"-6d"}');

    expect(JSON.parse((await execute(block)).text).points).toMatchObject([{ count: 2 }, { count: 1 }]);
  });

  it('sends an id that is text', async () => {
    await start({ USER_IDS: 'string' });
    await service.record(['ada@example.com']);
    const block = await expand('getActivity');

    await fill(block, 'id', 'ada@example.com');

    expect(JSON.parse((await execute(block)).text)).toMatchObject({ active: true });
  });
});
