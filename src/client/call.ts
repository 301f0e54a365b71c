import type { OperationId, Upload } from './types';

export type Fields = Record<string, unknown>;

export interface Route {
  method: string;
  path: string;
  sends: 'nothing' | 'json' | 'file';
  receives: 'nothing' | 'json' | 'file';
}

/** A method's input, sorted into the parts of a request. */
export interface Call {
  id: OperationId;
  route: Route;
  path: Record<string, string>;
  query: Record<string, string | string[]>;
  json?: Fields;
  upload?: Upload<string | undefined>;
}

/** Keeps every field, known or not, so that Rollcall refuses a misspelt one. */
export function callOf(id: OperationId, route: Route, input: Fields): Call {
  const given = route.path.includes('/users/{id}') ? withUserIdAsId(input) : input;
  const names = Array.from(route.path.matchAll(/\{(\w+)\}/g), ([, name]) => name!);
  const path = Object.fromEntries(names.map((name) => [name, pathText(name, given[name])]));
  const fields = Object.fromEntries(Object.entries(given).filter(([name]) => !names.includes(name)));
  switch (route.sends) {
    case 'nothing':
      return { id, route, path, query: queryOf(fields) };
    case 'json':
      // JSON would turn it into null.
      if (fields.at instanceof Date && Number.isNaN(fields.at.getTime()))
        throw new RangeError('at is an invalid Date');
      return { id, route, path, query: {}, json: fields };
    case 'file': {
      const { file, contentType, contentEncoding, ...rest } = fields;
      return {
        id,
        route,
        path,
        query: queryOf(rest),
        upload: { file, contentType, contentEncoding } as Upload,
      };
    }
  }
}

/** A path calls the user `id`, and everything else calls them `userId`. A caller may use either name. */
function withUserIdAsId({ userId, ...fields }: Fields): Fields {
  if (userId === undefined) return fields;
  if (fields.id !== undefined) throw new RangeError('Give userId or id, not both');
  return { ...fields, id: pathText('userId', userId) };
}

/** A URL drops an empty or dotted step of its path, and the request would reach another route. */
function pathText(name: string, value: unknown): string {
  if (typeof value === 'number' || (typeof value === 'string' && !/^\.{0,2}$/.test(value))) {
    return String(value);
  }
  throw new RangeError(`${name} is required, and cannot be "", "." or ".."`);
}

/** A list becomes a repeated parameter, and an object, such as a report's `filter`, its JSON. */
function queryOf(fields: Fields): Call['query'] {
  const textOf = (value: unknown): string =>
    typeof value === 'object' ? JSON.stringify(value) : (value as string | number | boolean).toString();
  const entries = Object.entries(fields)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => [name, Array.isArray(value) ? value.map(textOf) : textOf(value)] as const)
    .filter(([, texts]) => typeof texts === 'string' || texts.length > 0);
  return Object.fromEntries(entries);
}
