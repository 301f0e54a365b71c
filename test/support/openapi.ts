import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const read = (path) => JSON.parse(readFileSync(join(__dirname, path), 'utf8'));

export const committedDocument = () => read('../../openapi.json');
export const releasedDocument = () => read('openapi.released.json');

/** Every operation of an OpenAPI document, with its `method`, its `path` and both as its `route`. */
export function operationsOf({ paths }) {
  return Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).map(([verb, operation]) => {
      const method = verb.toUpperCase();
      return { parameters: [], ...operation, method, path, route: `${method} ${path}` };
    }),
  );
}

/** The schema that a `$ref`, or an `allOf` of one, stands for. */
export function resolve(schema, document) {
  if (schema.$ref) return resolve(document.components.schemas[schema.$ref.split('/').at(-1)], document);
  if (schema.allOf?.length !== 1) return schema;
  const { allOf, ...own } = schema;
  return { ...resolve(allOf[0], document), ...own };
}
