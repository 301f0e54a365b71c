import { ApiOperation } from '@nestjs/swagger';
import { MEDIA_TYPES } from './tables/formats';

/** Documents a route's file with the same rows in each format. `$id` becomes an id that this service accepts. */
export function fileBody(rows: Record<string, string>[]): MethodDecorator {
  const objects = rows.map((row) => JSON.stringify(row).replace('"$id"', '$$id'));
  const examples = {
    [MEDIA_TYPES.csv]: [Object.keys(rows[0]!), ...rows.map(Object.values)]
      .map((cells) => `${cells.join()}\n`)
      .join(''),
    [MEDIA_TYPES.ndjson]: objects.map((object) => `${object}\n`).join(''),
    [MEDIA_TYPES.json]: `[${objects.join()}]`,
  };
  const content = Object.entries(examples).map(
    ([type, example]) => [type, { schema: { type: 'string' }, example }] as const,
  );
  // `ApiBody` would give every type the same example.
  return ApiOperation({ requestBody: { required: true, content: Object.fromEntries(content) } });
}
