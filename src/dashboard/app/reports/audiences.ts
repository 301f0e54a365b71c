import type { Segment } from '../../../client';
import type { Address, Where } from '../address/parameters';
import type { Look, Plot, Series } from '../charts/plot';
import { looksOf } from '../charts/looks';
import { allOf, nodeOf } from '../segments/segment-tree';
import type { Service } from '../service/service-context';
import type { Query } from './scope';

/** Gives the address that lists the users, or the accounts, behind one count. */
export type ListOf = (title: string, segment: Segment) => Address;

/** All the users that a report counts, or one group of them, with the report's lists for those users. */
export interface Audience<Lists> extends Look {
  name: string;
  lists: Lists;
  listOf: ListOf;
  /** Belongs in each selection of the report's event, since a list cannot be narrowed to visits afterwards. */
  where?: Where;
}

export interface Audiences<Lists> {
  whole: Audience<Lists>;
  /** Empty without a breakdown. */
  groups: Audience<Lists>[];
}

type Group = { kind: 'value' | 'other' | 'none'; value: string | null };

/** A group of a trait has its members, and one of a property its visits. */
type Narrowing = { name: string; members?: Segment; where?: Where };

const valuesWords = (name: string, values: readonly unknown[]): string => `${name}: ${values.join(', ')}`;

/** What sets a report apart from the same one about everybody. A filter is named only if it is a trait's values. */
export function narrowingWords({ filter, where = {} }: Pick<Query, 'filter' | 'where'>): string[] {
  const words = Object.entries(where).map(([name, values]) => valuesWords(name, values));
  if (!filter) return words;
  const node = nodeOf(allOf(filter));
  const leaf = 'leaf' in node && !node.isNegated ? node.leaf : {};
  const isPlain = 'trait' in leaf && Object.keys(leaf).length === 2;
  return [...words, isPlain && leaf.in ? valuesWords(leaf.trait, leaf.in) : 'filtered'];
}

/** Every list behind a report is narrowed here, by the filter and then by its group. */
export function listsWithin(query: Pick<Query, 'filter' | 'where' | 'unit'>, group?: Narrowing): ListOf {
  const { filter, where, unit } = query;
  const words = [
    group?.name ?? [],
    narrowingWords({ filter, where: group?.where ? undefined : where }),
  ].flat();
  return (title, segment) => ({
    list: allOf(segment, filter, group?.members),
    listUnit: unit,
    title: [title, ...words].join(' · '),
  });
}

export function audiencesOf<Lists>(
  report: Lists & { breakdown?: (Group & Lists)[] },
  query: Query,
  { properties }: Service,
): Audiences<Lists> {
  const { breakdown = [] } = report;
  const { where, by, byProperty } = query;
  const shown = breakdown.flatMap(({ value }) => value ?? []);
  const looks = looksOf(byProperty ?? by ?? '', breakdown);

  function propertyGroup({ value }: Group, property: string): Narrowing {
    if (value !== null) return { name: valuesWords(property, [value]), where: { [property]: [value] } };
    const all = where?.[property] ?? properties.find(({ name }) => name === property)?.values ?? [];
    const others = all.map(String).filter((one) => !shown.includes(one));
    return { name: `Any other ${property}`, where: { [property]: others } };
  }

  return {
    whole: { name: 'All', color: 'accent', lists: report, listOf: listsWithin(query), where },
    groups: breakdown.map((lists, index) => {
      const group = byProperty ? propertyGroup(lists, byProperty) : traitGroup(lists, by!, shown);
      const listOf = listsWithin(query, group);
      return { name: group.name, ...looks[index]!, lists, listOf, where: group.where ?? where };
    }),
  };
}

function traitGroup({ kind, value }: Group, trait: string, shown: string[]): Narrowing {
  if (kind === 'value') return { name: valuesWords(trait, [value]), members: { trait, in: [value!] } };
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
