import type { Segment } from '../../../client';
import type { Address } from '../address/parameters';
import type { Look, Plot, Series } from '../charts/plot';
import { lookOfGroup } from '../charts/swatch';
import { allOf } from '../segments/segment-tree';
import type { Query } from './scope.hook';

/** Gives the address that lists the users behind one count. */
export type ListOf = (title: string, segment: Segment) => Address;

/** All the users that a report counts, or one group of them, with the report's lists for those users. */
export interface Audience<Lists> extends Look {
  name: string;
  lists: Lists;
  listOf: ListOf;
}

export interface Audiences<Lists> {
  whole: Audience<Lists>;
  /** Empty without a breakdown. */
  groups: Audience<Lists>[];
}

type Group = { kind: 'value' | 'other' | 'none'; value: string | null };

/** Every list behind a report is narrowed here, by the filter and then by its group. */
export function listsWithin(filter?: Segment, group?: { name: string; members: Segment }): ListOf {
  return (title, segment) => ({
    list: allOf(segment, filter, group?.members),
    title: [title, group?.name, filter && 'filtered'].filter(Boolean).join(' · '),
  });
}

export function audiencesOf<Lists>(
  report: Lists & { breakdown?: (Group & Lists)[] },
  { filter, by }: Query,
): Audiences<Lists> {
  const { breakdown = [] } = report;
  const shown = breakdown.flatMap(({ value }) => value ?? []);
  return {
    whole: { name: 'All', color: 'accent', lists: report, listOf: listsWithin(filter) },
    groups: breakdown.map((lists, index) => {
      const group = groupOf(lists, by!, shown);
      return { name: group.name, ...lookOfGroup(index), lists, listOf: listsWithin(filter, group) };
    }),
  };
}

function groupOf({ kind, value }: Group, trait: string, shown: string[]): { name: string; members: Segment } {
  if (kind === 'value') return { name: `${trait}: ${value!}`, members: { trait, in: [value!] } };
  if (kind === 'none') return { name: `No ${trait}`, members: { not: { trait } } };
  const notShown = shown.length > 0 ? { not: { trait, in: shown } } : undefined;
  return { name: `Any other ${trait}`, members: allOf({ trait }, notShown) };
}

/** A line for each group or, without a breakdown, one series under the given name. */
export function seriesOf<Lists>(
  { whole, groups }: Audiences<Lists>,
  name: string,
  pointsOf: (audience: Audience<Lists>) => Series['points'],
): Pick<Plot, 'series' | 'total'> {
  const series = (audience: Audience<Lists>): Series => ({
    name: audience.name,
    color: audience.color,
    marker: audience.marker,
    points: pointsOf(audience),
  });
  return groups.length > 0
    ? { series: groups.map(series), total: series(whole) }
    : { series: [{ ...series(whole), name }] };
}
