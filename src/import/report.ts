import { formatDay } from '../calendar/day';
import { isSameZone } from '../calendar/zone';
import type { Settings } from '../config/settings';
import { counted, grouped, quoted, RejectedRowsError } from '../errors';
import { groupBy } from '../lists';
import type { ImportQuery, ImportReceipt } from './import.dto';
import type { Escapes } from './rows/escapes';
import type { LinkGatherer } from './rows/link-gatherer';
import type { PropertyColumns } from './rows/property-columns';
import type { RowVisit, Skip } from './rows/row-reader';
import type { Vendor } from './rows/vendors';
import type { Visitors } from './rows/visitors';
import { MAX_LISTED_ERRORS } from './table.dto';
import { plainName } from './tables/columns';
import type { Fault, Position, Table } from './tables/table';
import type { FarIds } from './writing/memory-estimate';

/** The likeliest first. */
const LIKE_AN_EVENT = [
  /^(type|kind|verb|(action|activity|operation)(name|type)?|event(action|kind|code))$/,
  /^name$/,
];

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
  settings: Settings;
  table: Table;
  vendor?: Vendor;
  visitors?: Visitors;
  links?: LinkGatherer;
  properties?: PropertyColumns;
  tally: ImportTally;
  farIds?: FarIds;
  escapes: readonly Escapes[];
}

export function receiptOf(
  findings: Findings,
  estimatedBytes: number,
  memoryWarnings: string[],
): ImportReceipt {
  const { query, settings, table, vendor, visitors, links, properties, tally } = findings;
  const [user, time, event = null] = table.columns;
  const hasOnlyVisitors = tally.visitors > 0 && tally.visitors === tally.recorded;
  const warnings = [...memoryWarnings, ...warningsOf(findings)];
  return {
    ...tally.counts,
    source: vendor?.name ?? null,
    columns: { user: hasOnlyVisitors ? vendor!.visitor! : user!, time: time!, event },
    timeZone: query.timeZone ?? settings.timeZone,
    ...tally.contents,
    ...(properties && { properties: properties.summary }),
    ...(visitors?.isMerging && { links: { merged: links!.merged, leftOut: links!.leftOut } }),
    estimatedBytes,
    ...(warnings.length > 0 && { warnings }),
  };
}

/** What was imported, but perhaps not as the caller meant it. */
function warningsOf(findings: Findings): string[] {
  return [
    ignoredEvents,
    similarEvents,
    escapedCells,
    doubtfulProperties,
    unmergedVisitors,
    bareTimes,
    costlyIds,
  ].flatMap((warn) => warn(findings) ?? []);
}

function ignoredEvents({ query, table, vendor }: Findings): string | undefined {
  const { names, sample, columns } = table;
  const [, , event] = columns;
  const kinds = vendor?.kinds;
  // Of an export with kinds, only the rows of the main one have an event.
  const lacksEvents =
    kinds && !names.includes(event!) && sample.some((row) => row[kinds.field] === kinds.main);
  if ((event !== null && !lacksEvents) || query.eventColumn === '') return undefined;
  const candidates = LIKE_AN_EVENT.flatMap((pattern) =>
    names.filter((name) => pattern.test(plainName(name))),
  );
  // A column that holds `track` says what kind of row it is, and not what the user did.
  const holdsKinds = (name: string): boolean => sample.some((row) => row[name] === 'track');
  const name = candidates.find((one) => !holdsKinds(one)) ?? (vendor ? undefined : candidates[0]);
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

function escapedCells({ escapes }: Findings): string[] {
  return escapes.flatMap(({ warnings }) => warnings);
}

function doubtfulProperties({ properties }: Findings): string[] {
  return properties?.warnings ?? [];
}

/** One warning, since its parts have one cause. */
function unmergedVisitors(findings: Findings): string | undefined {
  const { anonymous, visitors } = findings.tally;
  const parts = [
    findings.links?.warningFor(anonymous + visitors > 0),
    mixedIds(findings) ?? anonymousRows(findings),
  ];
  return parts.filter(Boolean).join('. ') || undefined;
}

function anonymousRows({
  table,
  vendor,
  visitors,
  settings,
  tally: { anonymous },
}: Findings): string | undefined {
  if (anonymous === 0) return undefined;
  const [rows, user] = [counted(anonymous, 'row'), table.columns[0]!];
  const { visitor = user } = vendor!;
  if (vendor!.mixedIds && settings.userIds === 'integer')
    return `Skipped ${rows} whose ${user} is empty or anonymous; to count such ids too, use USER_IDS=string in a new store`;
  if (visitor === user || visitors!.isMerging) return `Skipped ${rows} without an id`;
  return `Skipped ${rows} without ${user}; to count anonymous visitors too, set userColumn=${visitor}`;
}

function mixedIds({ vendor, visitors: reader, tally: { visitors, recorded } }: Findings): string | undefined {
  if (visitors === 0 || visitors === recorded || reader!.isMerging) return undefined;
  const { user, visitor } = vendor!;
  return (
    `Used ${visitor!} for ${counted(visitors, 'row')} without ${user}, so someone who signs in counts as two users; ` +
    `to skip such rows, set userColumn=${user}`
  );
}

function bareTimes({ query, vendor, settings: { timeZone } }: Findings): string | undefined {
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
