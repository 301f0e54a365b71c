import { type Fields, valueAt } from '../tables/table';

/** Where an analytics product's raw export keeps things. Parameters and usual names come first. */
export interface Vendor {
  name: string;
  /** The export is recognised when its first rows have all the fields of one of these lists. */
  signs: string[][];
  user: string;
  time: string;
  event: string;
  /** The id of a device. In an export that has one, a row without a user is an anonymous visit. */
  visitor?: string;
  /** Set if many of its exports have no users at all, so that visitors are recorded rather than skipped. */
  countsVisitors?: boolean;
  /** The field that says what kind of row it is, its main kind, and whether each kind is a visit. */
  kinds?: { field: string; main: string; isVisit: Record<string, boolean> };
  /** Events that only maintain a profile. */
  idleEvents?: string[];
  /** Set if its times are UTC, but are written without an offset. */
  hasBareUtcTimes?: boolean;
}

/** The types of Segment's messages, and whether each is a visit. */
export const SEGMENT_TYPES: Record<string, boolean> = {
  track: true,
  page: true,
  screen: true,
  identify: false,
  group: false,
  alias: false,
};

const VENDORS: readonly Vendor[] = [
  {
    name: 'Segment',
    signs: [['userId'], ['anonymousId']],
    user: 'userId',
    time: 'timestamp',
    event: 'event',
    visitor: 'anonymousId',
    kinds: { field: 'type', main: 'track', isVisit: SEGMENT_TYPES },
  },
  {
    name: 'Amplitude',
    signs: [
      ['event_type', 'event_time', 'amplitude_id'],
      ['event_type', 'event_time', 'device_id', 'event_properties'],
    ],
    user: 'user_id',
    time: 'event_time',
    event: 'event_type',
    visitor: 'amplitude_id',
    idleEvents: ['$identify', '$groupidentify'],
    hasBareUtcTimes: true,
  },
  {
    name: 'GA4',
    signs: [
      ['event_name', 'event_timestamp', 'user_pseudo_id'],
      ['event_name', 'event_timestamp', 'event_date'],
    ],
    user: 'user_id',
    time: 'event_timestamp',
    event: 'event_name',
    visitor: 'user_pseudo_id',
    countsVisitors: true,
  },
  {
    name: 'PostHog',
    signs: [['event', 'distinct_id', 'timestamp']],
    user: 'distinct_id',
    time: 'timestamp',
    event: 'event',
    idleEvents: ['$identify', '$groupidentify', '$set', '$create_alias', '$merge_dangerously'],
  },
  {
    name: 'Mixpanel',
    signs: [['event', 'properties.distinct_id', 'properties.time']],
    user: 'properties.distinct_id',
    time: 'properties.time',
    event: 'event',
    idleEvents: ['$identify', '$create_alias', '$merge'],
  },
];

/** The product whose export begins with these rows, if any. */
export function vendorOf(sample: readonly Fields[]): Vendor | undefined {
  const has = (path: string): boolean => sample.some((fields) => valueAt(fields, path) !== undefined);
  return VENDORS.find(
    ({ signs, kinds }) => signs.some((paths) => paths.every(has)) && hasKinds(sample, kinds),
  );
}

/** Other files have a `type` too, so every row's must be one of the product's; or most, if its main one is there. */
function hasKinds(sample: readonly Fields[], kinds: Vendor['kinds']): boolean {
  if (!kinds) return true;
  const values = sample.map((fields) => fields[kinds.field]).filter((value) => value !== undefined);
  const known = values.filter((value) => typeof value === 'string' && Object.hasOwn(kinds.isVisit, value));
  return known.length > values.length / 2 && (known.length === values.length || known.includes(kinds.main));
}
