import { type Day, MS_PER_HOUR, MS_PER_MINUTE } from './day';
import type { Zone } from './zone';

export const SPAN_UNITS = ['minute', 'hour'] as const;

/** A minute or an hour on a zone's clocks. It holds the instant `start`, and ends just before `end`. */
export interface Span {
  readonly unit: (typeof SPAN_UNITS)[number];
  readonly start: number;
  readonly end: number;
  readonly day: Day;
}

export function minuteAt(epochMs: number, zone: Zone): Span {
  const start = Math.floor(epochMs / MS_PER_MINUTE) * MS_PER_MINUTE;
  return { unit: 'minute', start, end: start + MS_PER_MINUTE, day: zone.dayAt(start) };
}

/** A change of the clocks always begins a new hour, so one that they repeat is two, and one that they cut is short. */
export function hourAt(epochMs: number, zone: Zone): Span {
  const offset = zone.offsetAt(epochMs);
  let start = Math.floor((epochMs + offset) / MS_PER_HOUR) * MS_PER_HOUR - offset;
  let end = start + MS_PER_HOUR;
  while (zone.offsetAt(start) !== offset && start < epochMs) start += MS_PER_MINUTE;
  while (zone.offsetAt(end - 1) !== offset && end > epochMs) end -= MS_PER_MINUTE;
  return { unit: 'hour', start, end, day: zone.dayAt(epochMs) };
}

/** The minutes or hours from the one that holds the instant `first` to the one that holds `last`. */
export function spansBetween(unit: Span['unit'], first: number, last: number, zone: Zone): Span[] {
  const spanAt = unit === 'minute' ? minuteAt : hourAt;
  const spans: Span[] = [];
  for (let time = first; time <= last; time = spans.at(-1)!.end) spans.push(spanAt(time, zone));
  return spans;
}

/** Such as `2024-05-01T10:00:00Z`. */
export function formatInstant(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, 'Z');
}
