/** Posts a file to the import route. */
export function upload(api, body, query?, type = 'text/csv', more?) {
  return api.send('POST', '/v1/imports', {
    body,
    query,
    headers: { 'content-type': type },
    duplex: 'half',
    ...more,
  });
}

/** A file that arrives in pieces of one size. */
export async function* inPieces(text, size) {
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}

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
