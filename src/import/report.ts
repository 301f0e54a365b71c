import { isSameZone } from '../calendar/zone';
import { counted, quoted } from '../errors';
import { groupBy } from '../lists';
import type { ImportQuery } from './import.dto';
import type { ImportTally } from './report/import.tally';
import type { Vendor } from './rows/vendors';
import { plainName } from './tables/columns';
import type { Table } from './tables/table';
import type { FarIds } from './writing/memory-estimate';

const LIKE_AN_EVENT = /^(type|kind|verb|(action|activity|operation)(name|type)?|event(action|kind|code))$/;

export interface Findings {
  query: ImportQuery;
  table: Table;
  vendor?: Vendor;
  tally: ImportTally;
  /** The zone in which times without an offset were read. */
  timeZone: string;
  farIds?: FarIds;
}

/** What was imported, but perhaps not as the caller meant it. */
export function warningsOf(findings: Findings): string[] {
  return [ignoredEvents, similarEvents, anonymousRows, mixedIds, bareTimes, costlyIds].flatMap(
    (warn) => warn(findings) ?? [],
  );
}

function ignoredEvents({ query, table }: Findings): string | undefined {
  const [, , event] = table.columns;
  if (event !== null || query.eventColumn === '') return undefined;
  const name = table.names.find((column) => LIKE_AN_EVENT.test(plainName(column)));
  return (
    name &&
    `The column ${quoted(name)} looks like an event, but was ignored, so all rows have one event; ` +
      `to use it, set eventColumn=${name}`
  );
}

function similarEvents({ tally }: Findings): string | undefined {
  const [, names] =
    [...groupBy(tally.contents.events, plainName)].find(([plain, own]) => plain && own.length > 1) ?? [];
  return (
    names &&
    `The events ${names.map(quoted).join(' and ')} differ only in case, punctuation or Unicode form, ` +
      'but count separately; if they are one, spell them alike'
  );
}

function anonymousRows({ table, vendor, tally: { anonymous } }: Findings): string | undefined {
  if (anonymous === 0) return undefined;
  return (
    `Skipped ${counted(anonymous, 'row')} without ${table.columns[0]!}; ` +
    `to count anonymous visitors too, set userColumn=${vendor!.visitor!}`
  );
}

function mixedIds({ vendor, tally: { visitors, recorded } }: Findings): string | undefined {
  if (visitors === 0 || visitors === recorded) return undefined;
  const { user, visitor } = vendor!;
  return (
    `Used ${visitor!} for ${counted(visitors, 'row')} without ${user}, so someone who signs in counts as two users; ` +
    `to skip such rows, set userColumn=${user}`
  );
}

function bareTimes({ query, vendor, timeZone }: Findings): string | undefined {
  if (!vendor?.hasBareUtcTimes || query.timeZone || isSameZone(timeZone, 'UTC')) return undefined;
  return `${vendor.name} writes UTC times without an offset, but they were read in ${timeZone}; set timeZone=UTC`;
}

function costlyIds({ farIds }: Findings): string | undefined {
  if (!farIds) return undefined;
  const { count, highest, share } = farIds;
  return (
    `${Math.floor(share * 100)}% of the memory is for ${counted(count, 'id')} far from the others, up to ${highest}; ` +
    'remove mistyped ids, or if ids are this sparse, use USER_IDS=string in a new store'
  );
}
