import { formatDay } from '../calendar/day';
import { isSameZone } from '../calendar/zone';
import { counted, grouped, quoted, RejectedRowsError } from '../errors';
import { groupBy } from '../lists';
import type { ImportQuery, ImportReceipt } from './import.dto';
import type { Escapes } from './rows/escapes';
import type { RowVisit, Skip } from './rows/row-reader';
import type { Vendor } from './rows/vendors';
import { MAX_LISTED_ERRORS } from './table.dto';
import { plainName } from './tables/columns';
import type { Fault, Position, Table } from './tables/table';
import type { FarIds } from './writing/memory-estimate';

const LIKE_AN_EVENT = /^(type|kind|verb|(action|activity|operation)(name|type)?|event(action|kind|code))$/;

/** Counts a file's bad rows, and keeps the first of them for its receipt. */
export class BadRows {
  count = 0;
  readonly listed: Fault[] = [];

  add({ line, item }: Position, message: string): void {
    if (++this.count <= MAX_LISTED_ERRORS) this.listed.push({ line, ...(item && { item }), message });
  }
}

/** An import with bad rows or other faults fails, although the rest is recorded. The error carries the receipt. */
export function throwIfFaulty(
  receipt: Pick<ImportReceipt, 'rows' | 'rejected' | 'errors'>,
  otherFaults: readonly string[] = [],
): void {
  const { rows, rejected, errors } = receipt;
  const counts = `Rejected ${grouped(rejected)} of ${grouped(rows)} rows; mend the file and send it again`;
  const faults = [...(rejected > 0 ? [counts, describeFault(errors[0]!)] : []), ...otherFaults];
  if (faults.length > 0) throw new RejectedRowsError(faults.join('. '), receipt);
}

export function describeFault({ line, item, message }: Fault): string {
  return `Line ${line}${item ? `, item ${item}` : ''}: ${message}`;
}

/** Counts a file's recorded, skipped and rejected rows. */
export class ImportTally {
  readonly badRows = new BadRows();
  recorded = 0;
  /** The recorded rows that have a device's id in place of a user's. */
  visitors = 0;
  /** The skipped rows that have no user. */
  anonymous = 0;
  private skipped = 0;
  private firstDay = Infinity;
  private lastDay = -Infinity;
  private readonly events = new Set<string>();

  accept({ event, day, isVisitor }: RowVisit): void {
    this.recorded++;
    if (isVisitor) this.visitors++;
    this.events.add(event);
    this.firstDay = Math.min(this.firstDay, day);
    this.lastDay = Math.max(this.lastDay, day);
  }

  skip(reason: Skip): void {
    this.skipped++;
    if (reason === 'anonymous') this.anonymous++;
  }

  get counts(): Pick<ImportReceipt, 'rows' | 'recorded' | 'skipped' | 'rejected'> {
    const { recorded, skipped } = this;
    const rejected = this.badRows.count;
    return { rows: recorded + skipped + rejected, recorded, skipped, rejected };
  }

  get contents(): Pick<ImportReceipt, 'events' | 'firstDay' | 'lastDay' | 'errors'> {
    return {
      events: [...this.events].sort(),
      firstDay: this.recorded > 0 ? formatDay(this.firstDay) : null,
      lastDay: this.recorded > 0 ? formatDay(this.lastDay) : null,
      errors: this.badRows.listed,
    };
  }
}

/** All that is known once a file has been read. */
interface Findings {
  query: ImportQuery;
  table: Table;
  vendor?: Vendor;
  tally: ImportTally;
  /** The zone in which times without an offset were read. */
  timeZone: string;
  farIds?: FarIds;
  escapes: readonly Escapes[];
}

export function receiptOf(findings: Findings, estimatedBytes: number): ImportReceipt {
  const { table, vendor, tally, timeZone } = findings;
  const [user, time, event = null] = table.columns;
  const hasOnlyVisitors = tally.visitors > 0 && tally.visitors === tally.recorded;
  const warnings = warningsOf(findings);
  return {
    ...tally.counts,
    source: vendor?.name ?? null,
    columns: { user: hasOnlyVisitors ? vendor!.visitor! : user!, time: time!, event },
    timeZone,
    ...tally.contents,
    estimatedBytes,
    ...(warnings.length > 0 && { warnings }),
  };
}

/** What was imported, but perhaps not as the caller meant it. */
function warningsOf(findings: Findings): string[] {
  return [ignoredEvents, similarEvents, escapedIds, anonymousRows, mixedIds, bareTimes, costlyIds].flatMap(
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

function escapedIds({ escapes }: Findings): string[] {
  return escapes.flatMap(({ warnings }) => warnings);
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
