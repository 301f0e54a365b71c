import { grouped, InputError, TooLargeError } from '../errors';

const MIB = 1024 * 1024;

export const LIMITS = {
  /** No offset reaches this, not even in a flat key that another program grew past the layout's capacity. */
  offsets: 2 ** 32,
  batchIds: 100_000,
  /** For a request that gives each user their own traits. */
  identifiedUsers: 10_000,
  identifiedValues: 20_000,
  eraseIds: 1_000,
  mergePairs: 1_000,
  containsIds: 1_000,
  pageIds: 10_000,
  stringIdBytes: 256,
  jsonBodyBytes: 8 * MIB,
  /** Objects, lists and fields. Far more than any valid body has, so that a mistake gets its own message. */
  jsonParts: 250_000,
  importRowBytes: MIB,
  /** An import writes nothing until each JSON field that the caller named has appeared, so the wait must end. */
  importRowsBeforeField: 1_000_000,
  /** With `MERGE_VISITORS`: the visitors that one file links to users. They wait in memory until its end. */
  importLinks: 1_000_000,
  trackerMessages: 10_000,
  /** As `jsonParts`. A tracker's messages carry many fields that Rollcall ignores. */
  trackerJsonParts: 1_000_000,
  /** A tracker's body whose key is in it, packed and unpacked. Segment's libraries send half as much at most. */
  keylessBodyBytes: MIB,
  /** Of all such bodies that a replica holds. */
  allKeylessBytes: 32 * MIB,
  rangeDays: 3_660,
  /** For `minDays`, `within`, `minStreak`, stickiness and a rolling window. */
  countedDays: 366,
  /** The range in which `within` or `minStreak` looks for its days. */
  slidingDays: 1_100,
  funnelSteps: 10,
  /** With `attempts=any` or `timing`: the days that all attempts have for their later steps, in all groups of `byProperty`. */
  attemptDays: 25_000,
  /** How many days, weeks or months after their entry users can be followed. */
  daysAfter: 366,
  experimentArms: 50,
  /** Of all the events that signals compare. */
  signalDays: 10_000,
  /** The most that `RECENT_HOURS` may be: five weeks. */
  recentHours: 840,
  onlineMinutes: 30,
  reportPoints: 1_100,
  cohorts: 120,
  leaderboardDays: 1_100,
  leaderboardEntries: 1_000,
  reportGroups: 50,
  /** Over all groups. */
  reportCounts: 100_000,
  segmentSelections: 100,
  segmentDepth: 10,
  segmentDays: 10_000,
  segmentValues: 10_000,
  segmentReferences: 200,
  events: 1_000,
  /** For the event `*`: the days of all events that a question reads. */
  anyEventDays: 400_000,
  /** Up to this many of those are read without a look at which exist. */
  unlistedDays: 5_000,
  /** For each replica. */
  erasures: { kind: 'erasure', running: 2, waiting: 200 },
  properties: 10,
  /** Of each property. */
  propertyValues: 100,
  /** So many of a visit's properties are looked at, since the known ones may come after some new ones. */
  givenProperties: 50,
  /** In a report: the days that it narrows, times the values that narrow them. */
  propertyDays: 40_000,
  /** For each replica. Two at once would take each other's marks. */
  merges: { kind: 'merge', running: 1, waiting: 200 },
  traits: 100,
  traitValues: 1_000_000,
  /** Of all traits together. */
  allTraitValues: 2_000_000,
  /** For `in`. */
  conditionValues: 1_000,
  /** With `unit`: the days, periods and conditions of a question, times the unit's values rounded up to a power of two. */
  liftedBits: 2 ** 29,
  /** With `unit` and `by`, if both have many values: the pairs of them that users have. */
  valuePairs: 2_000_000,
  savedSegments: 1_000,
  savedRollups: 50,
  /** Of one definition, as JSON. */
  savedSegmentBytes: 64 * 1024,
  pins: 50,
  pinNameCharacters: 100,
  /** Proxies commonly refuse a request whose first line is longer than 8 KiB. */
  pinQueryBytes: 8_000,
  /** For each replica. docs/limits.md says which queries are heavy. */
  heavyQueries: { kind: 'heavy', running: 2, waiting: 64, deadlineMs: 30_000 },
  /** Prometheus gives a scrape ten seconds by default. */
  scrapeQueries: { kind: 'scrape', running: 1, waiting: 16, deadlineMs: 5_000 },
  lightQueries: { kind: 'light', running: 4, waiting: 1_000, deadlineMs: 30_000 },
  /** For each replica, and for imports and exports apart. */
  transfers: { running: 4, waiting: 64, waitMs: 30_000 },
} as const;

export const DEFAULT_PAGE_IDS = 50;
export const DEFAULT_ONLINE_MINUTES = 5;

export function checkDaysOfAllEvents(days: number): void {
  if (days <= LIMITS.anyEventDays) return;
  throw new InputError(
    `With the event *, the limit is ${grouped(LIMITS.anyEventDays)} stored days of all events together; ask for fewer days`,
  );
}

export function checkIdCount(userIds: readonly unknown[], limit: number): void {
  if (userIds.length <= limit) return;
  throw new TooLargeError(
    `userIds holds ${grouped(userIds.length)} ids; the limit is ${grouped(limit)} a request`,
  );
}
