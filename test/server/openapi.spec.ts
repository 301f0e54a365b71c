import { committedDocument, examplesOf, operationsOf, resolve } from '../support/openapi';
import { useRedis } from '../support/service';

const fixture = useRedis();

it('openapi.json is what the service serves; if not, run `npm run openapi`', async () => {
  expect(await (await fixture.start()).ask('/docs-json')).toEqual(committedDocument());
});

it('describes every route, parameter, field and error', () => {
  const document = committedDocument();
  const operations = operationsOf(document);
  const texts = [
    ...operations.flatMap(({ route, summary, parameters, responses }) => [
      [route, summary],
      ...parameters.map(({ name, description }) => [`${route} ${name}`, description]),
      ...Object.entries(responses).map(([status, { description }]) => [`${route} ${status}`, description]),
    ]),
    ...Object.entries(document.components.schemas).flatMap(([name, { properties = {} }]) =>
      Object.entries(properties).map(([field, { description }]) => [`${name}.${field}`, description]),
    ),
  ];

  expect(texts.filter(([, text]) => !text)).toEqual([]);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const operation of operations.filter((one) => one['x-role'] !== 'public')) {
    expect(operation.security).toEqual([{ bearer: [] }]);
    expect(Object.keys(operation.responses)).toEqual(expect.arrayContaining(['400', '401', '403', '503']));
  }
});

it("gives as an error's example what the service says", async () => {
  const service = await fixture.start({ ADMIN_KEYS: 'an-admin-key-for-the-test' });
  const { BadRequest, Unauthorized } = committedDocument().components.responses;
  const backwards = await service.get('/v1/active/count', { from: '2020-05-19', to: '2020-05-17' });
  const keyless = await service.withKey(undefined).get('/v1/info');

  expect(backwards.body).toEqual(BadRequest.content['application/json'].example);
  expect(keyless.body).toEqual(Unauthorized.content['application/json'].example);
});

it.each([{}, { USER_IDS: 'string' }, { ID_BASE: '10000' }])(
  'with %j, every example succeeds, and its reply has exactly the described fields',
  async (settings) => {
    const service = await fixture.start({
      ...settings,
      RECENT_HOURS: '48',
      ADMIN_KEYS: 'an-admin-key-for-the-test',
    });
    await service.record([10_003, 10_008], '2020-05-17');
    const document = await service.ask('/docs-json');

    for (const operation of operationsOf(document)) {
      const { route, method, responses } = operation;
      for (const { path, ...request } of examplesOf(operation)) {
        const { status, body } = await service.send(method, path, request);

        expect({ route, status, body }).toMatchObject({ route, status: responses[200] ? 200 : 204 });
        const schema = responses[status].content?.['application/json']?.schema;
        if (schema) expect(misfits(body, schema, document, route)).toEqual([]);
      }
    }
  },
);

/** The places where a reply differs from its schema. */
function misfits(value, given, document, place) {
  const { type, nullable, oneOf, items, properties, required = [], enum: choices } = resolve(given, document);
  const within = (part, schema, name) => (schema ? misfits(part, schema, document, name) : [name]);
  if (value === null) return nullable ? [] : [place];
  if (oneOf) return oneOf.some((form) => within(value, form, place).length === 0) ? [] : [place];
  if (items && Array.isArray(value)) return value.flatMap((item) => within(item, items, `${place}[]`));
  if (properties && typeof value === 'object') {
    const names = [...new Set([...required, ...Object.keys(value)])];
    return names.flatMap((name) => within(value[name], properties[name], `${place}.${name}`));
  }
  const hasType = type === 'integer' ? Number.isInteger(value) : typeof value === type;
  return hasType && (choices?.includes(value) ?? true) ? [] : [place];
}
