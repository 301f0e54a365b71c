import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const read = (path) => JSON.parse(readFileSync(join(__dirname, path), 'utf8'));

export const committedDocument = () => read('../../openapi.json');
export const releasedDocument = () => read('openapi.released.json');

/** Every operation of an OpenAPI document, with its `method`, its `path` and both as its `route`. */
export function operationsOf(document) {
  return Object.entries(document.paths).flatMap(([path, item]) =>
    Object.entries(item).map(([verb, operation]) => {
      const method = verb.toUpperCase();
      const replies = Object.entries(operation.responses);
      const responses = Object.fromEntries(
        replies.map(([status, reply]) => [status, resolve(reply, document)]),
      );
      return { parameters: [], ...operation, responses, method, path, route: `${method} ${path}` };
    }),
  );
}

/** What a `$ref`, or an `allOf` of one, stands for. */
export function resolve(schema, document) {
  const [kind, name] = schema.$ref?.split('/').slice(-2) ?? [];
  if (name) return resolve(document.components[kind][name], document);
  if (schema.allOf?.length !== 1) return schema;
  const { allOf, ...own } = schema;
  return { ...resolve(allOf[0], document), ...own };
}

/** The requests that Swagger UI sends when Execute is pressed with nothing typed. */
export function examplesOf({ path, parameters, requestBody }) {
  const query = {};
  for (const { name, in: place, example, schema } of parameters) {
    const value = example ?? schema.example ?? schema.default;
    if (place === 'path') path = path.replace(`{${name}}`, value);
    else query[name] = value;
  }
  if (!requestBody) return [{ path, query }];
  return Object.entries(requestBody.content).flatMap(([type, { example, examples }]) =>
    Object.entries(examples ?? { '': { value: example } }).map(([title, { value }]) => ({
      title,
      path,
      query,
      headers: { 'content-type': type },
      body: typeof value === 'string' ? value : JSON.stringify(value),
    })),
  );
}
