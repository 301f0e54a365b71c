import { bodyOf } from './api';

export async function setTraits(api, userIds, traits) {
  return bodyOf(await api.post('/v1/traits', { userIds, traits }));
}

/** Posts a file to the route that imports traits. */
export function uploadTraits(api, body, query, type = 'text/csv') {
  return api.send('POST', '/v1/traits/imports', {
    body,
    query,
    headers: { 'content-type': type },
    duplex: 'half',
  });
}

/** Sets one trait from pairs of a user and a value, in their order. */
export async function assign(api, trait, pairs) {
  const rows = pairs.map(([user_id, value]) => JSON.stringify({ user_id, [trait]: value }));
  bodyOf(await uploadTraits(api, rows.join('\n'), { columns: trait }, 'application/x-ndjson'));
}

/** Who has which value, as `{ pro: [3, 8] }`. */
export async function holdersOf(api, trait) {
  const holders = [];
  for (const { value } of (await api.ask(`/v1/traits/${encodeURIComponent(trait)}`)).values) {
    holders.push([value, await api.listSegment({ trait, in: [value] })]);
  }
  return Object.fromEntries(holders);
}

export const save = (api, name, json) =>
  api.send('PUT', `/v1/saved-segments/${encodeURIComponent(name)}`, { json });

export const range = (length, first = 0) => Array.from({ length }, (_, index) => first + index);

/** Imports the trait `org`, by default with another value for each user. */
export async function giveOwnValues(api, userIds, valueOf = (id) => `org ${id}`) {
  const rows = userIds.map((id, row) => `${id},${valueOf(id, row)}\n`);
  return bodyOf(await uploadTraits(api, `user_id,org\n${rows.join('')}`, { columns: 'org' }));
}

/** Each user's `org`, by their profile. */
export const valuesOf = (api, userIds) =>
  Promise.all(userIds.map(async (id) => (await api.ask(`/v1/users/${id}`)).traits.org));
