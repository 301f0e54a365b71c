import { bodyOf } from './api';
import { range, setTraits } from './traits';

/** With the clock of the tests, those who enter on this day have finished, and those who enter today are pending. */
export const ENTRY_DAY = '2020-05-01';

/**
 * Stores a test whose events and trait all begin with `name`, from `{ value: [converted, users, pending] }`.
 * Gives the query that asks for it.
 */
export async function storeExperiment(api, name, arms) {
  const query = { event: `${name} entry`, by: name, goal: `${name} goal`, from: ENTRY_DAY };
  let next = 0;
  for (const [value, [converted, users, pending = 0]] of Object.entries(arms)) {
    const ids = range(users + pending, next);
    next += ids.length;
    await setTraits(api, ids, { [name]: value });
    if (users > 0) await api.record(ids.slice(0, users), ENTRY_DAY, query.event);
    if (pending > 0) await api.record(ids.slice(users), 'today', query.event);
    if (converted > 0) await api.record(ids.slice(0, converted), ENTRY_DAY, query.goal);
  }
  return query;
}

/** Matches figures that were published with four decimal places. */
export const near = (figure) => (Array.isArray(figure) ? figure.map(near) : expect.closeTo(figure, 4));

/** The segments behind a report's counts, as docs/experiments.md gives them. */
export function segmentsOf({ event, where, match, goal }, { from, to, finishedTo, goalFrom, goalTo }) {
  const entry = { event, where, match, from, to: finishedTo };
  return {
    users: entry,
    converted: { after: entry, did: goal, days: [goalFrom, goalTo] },
    pending: { and: [{ ...entry, to }, { not: entry }] },
  };
}

/** The size of each of some segments by its name, within a further segment and a report's filter. */
export async function sizesOf(api, segments, within, { filter, unit }) {
  const sizes = {};
  for (const [name, own] of Object.entries(segments)) {
    const segment = { and: [own, within, filter].filter(Boolean) };
    sizes[name] = bodyOf(await api.post('/v1/segments/count', { segment, unit })).count;
  }
  return sizes;
}
