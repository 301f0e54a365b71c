import type { JSX } from 'preact';
import type { Schemas, Segment } from '../../../client';
import { Link } from '../address/link';
import type { Address } from '../address/parameters';
import { CountField } from '../controls/fields';
import { countObjection, LIMITS, type Objection } from '../controls/objections';
import { EventPicker } from '../controls/picker';
import type { AfterLeaf } from '../segments/segment-tree';
import { formatCount, formatSpan } from '../text/format';
import { named } from '../text/wording';
import type { ListOf } from './audiences';
import type { Query } from './scope';

/** What entrants must do to convert, and on which of their own days. Experiments and signals both have one. */
export interface Goal {
  goal: string;
  goalFrom: number;
  goalTo: number;
}

export type GoalQuery = Query & Goal & { event: string };

/** Who a count is about, in words and as a segment. */
export interface Counted {
  title: string;
  segment: Segment;
}

export const dayWords = (first: number, last: number): string =>
  first === last ? `on day ${first}` : `on days ${first} to ${last}`;

export const goalWords = ({ goal, goalFrom, goalTo }: Goal): string =>
  `${named(goal)} ${dayWords(goalFrom, goalTo)}`;

export function goalObjection({ goalFrom, goalTo }: Goal, firstDay = 0): Objection | undefined {
  return (
    countObjection('Goal from day', goalFrom, 'days', firstDay, LIMITS.daysAfter) ??
    countObjection('Goal to day', goalTo, 'days', goalFrom, LIMITS.daysAfter)
  );
}

interface EditorProps {
  value: Goal;
  objection?: Objection;
  onChange: (changes: Partial<Record<keyof Goal, string>>) => void;
}

/** A goal and its days, as the end of a sentence. */
export function GoalEditor({ value, objection, onChange }: EditorProps): JSX.Element {
  const field = (name: 'goalFrom' | 'goalTo', label: string): JSX.Element => (
    <CountField
      label={label}
      min={0}
      value={value[name]}
      objection={objection}
      onChange={(day) => onChange({ [name]: String(day) })}
    />
  );
  return (
    <>
      <EventPicker label="Goal" value={value.goal} onChange={(goal) => onChange({ goal })} />
      <span class="term">
        on days {field('goalFrom', 'Goal from day')} to {field('goalTo', 'Goal to day')}
      </span>
    </>
  );
}

/** Who is behind a report's counts. Only `pending` has a segment while no day's entrants have finished. */
export function entrantsOf(
  query: GoalQuery,
  { from, to, finishedTo }: Pick<Schemas['ExperimentReport'], 'from' | 'to' | 'finishedTo'>,
  match?: 'first',
): { pending: Counted; finished?: { entry: AfterLeaf['after']; users: Counted; converted: Counted } } {
  const { event, where, goal, goalFrom, goalTo } = query;
  const all = { event, where, from, to, match };
  const did = `${match ? 'First did' : 'Did'} ${named(event)}`;
  const waiting = `${did}, ${formatSpan(all)}; day ${goalTo} has not ended`;
  if (finishedTo === null) return { pending: { title: waiting, segment: all } };

  const entry = { ...all, to: finishedTo };
  const title = `${did}, ${formatSpan(entry)}`;
  return {
    pending: { title: waiting, segment: { and: [all, { not: entry }] } },
    finished: {
      entry,
      users: { title, segment: entry },
      converted: {
        title: `${title}; did ${goalWords(query)}`,
        segment: { after: entry, did: goal, days: [goalFrom, goalTo] },
      },
    },
  };
}

export const listFor = (listOf: ListOf, who?: Counted): Address | undefined =>
  who && listOf(who.title, who.segment);

/** A count, which is a link if it has a list. */
export function Count({ value, list }: { value: number; list?: Address }): JSX.Element {
  return list ? <Link to={list}>{formatCount(value)}</Link> : <>{formatCount(value)}</>;
}
