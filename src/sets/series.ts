import type { Day, DayRange } from '../calendar/day';
import { EVENT_NAME } from '../config/names';

/**
 * The name under which the store keeps a run of days. Today each series is an event's. The kinds of stored set do
 * not know that: only this file turns an event into a series, or back.
 */
export type Series = string & { readonly isSeries: true };

export const seriesOf = (event: string): Series => event as Series;
export const eventOf = (series: Series): string => series;

/** The series that a part of a key's name stands for; undefined if no series can have that name. */
export const seriesNamed = (name: string): Series | undefined =>
  EVENT_NAME.test(name) ? (name as Series) : undefined;

/** In a question, the event that stands for all events. */
export const ANY_EVENT = '*';
export const ALL_EVENTS = seriesOf(ANY_EVENT);

export interface EventDay {
  event: string;
  day: Day;
}

export interface SeriesDay {
  series: Series;
  day: Day;
}

export interface SeriesRange extends DayRange {
  series: Series;
}

/** Later than any day that can be written. */
export const END_OF_TIME: Day = 10_000_000;

export const ALL_DAYS: DayRange = { from: -END_OF_TIME, to: END_OF_TIME };
