import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

/** Every operation of the service's OpenAPI document, with a URL whose required parts are the examples. */
export async function routesOf(service) {
  const { paths } = await service.ask('/docs-json');
  return Object.entries(paths).flatMap(([pattern, operations]) =>
    Object.entries(operations).map(([verb, { 'x-role': role, parameters, requestBody, security }]) => {
      const method = verb.toUpperCase();
      const examplesIn = (place) =>
        Object.fromEntries(
          parameters
            .filter((parameter) => parameter.in === place && parameter.required)
            .map(({ name, schema }) => [name, schema.example ?? schema.enum?.[0] ?? 8]),
        );
      return {
        name: `${method} ${pattern}`,
        method,
        path: pattern.replace(/{(\w+)}/g, (_, name) => examplesIn('path')[name]),
        query: examplesIn('query'),
        // A list is given by repeating its parameter.
        parameters: parameters
          .filter((parameter) => parameter.in === 'query' && parameter.schema.type !== 'array')
          .map(({ name }) => name),
        mediaTypes: Object.keys(requestBody?.content ?? {}),
        role,
        security,
      };
    }),
  );
}

/** For what `fetch` will not send: a `Host` of one's choice, a GET with a body, a path as it is. */
export async function sendPlain({ url }, method, path, { headers = {}, body } = {}) {
  const length = body && !headers['transfer-encoding'] && { 'content-length': Buffer.byteLength(body) };
  const sent = request(url, { method, path, headers: { ...length, ...headers }, agent: false }).end(body);
  const [response] = await once(sent, 'response');
  const reply = await text(response);
  const isJson = reply && response.headers['content-type']?.startsWith('application/json');
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(reply) : reply };
}
