import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** Posts a file to the import route. */
export function upload(api, body, query?, type = 'text/csv', encoding?) {
  const headers = { 'content-type': type, ...(encoding && { 'content-encoding': encoding }) };
  return api.send('POST', '/v1/imports', { body, query, headers, duplex: 'half' });
}

/** Sends the start of a file, and waits for a reply without ending it. */
export async function uploadWithoutEnd({ url }, start, type) {
  const sending = request(`${url}/v1/imports`, { method: 'POST', headers: { 'content-type': type } });
  sending.write(start);
  const [response] = await once(sending, 'response');
  const body = await json(response);
  sending.destroy();
  return { status: response.statusCode, body };
}

/** A file that arrives in pieces of one size, each after the service has had a turn to read the last. */
export async function* inPieces(text, size) {
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += size) {
    yield bytes.subarray(start, start + size);
    await nextTurn();
  }
}

export const linesOf = (objects) => objects.map((object) => `${JSON.stringify(object)}\n`).join('');

/** All that is recorded, as `{ 'view 2020-05-17': [3, 8] }`. */
export async function recordsOf(api) {
  const records = {};
  for (const { name: event, firstDay: from, lastDay: to } of (await api.ask('/v1/events')).events) {
    for (const { start, count } of (await api.ask('/v1/reports/active', { event, from, to })).points) {
      if (count > 0) records[`${event} ${start}`] = await api.list({ event, to: start, limit: 10_000 });
    }
  }
  return records;
}
