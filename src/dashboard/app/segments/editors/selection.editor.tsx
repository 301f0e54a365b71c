import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { Select } from '../../controls/choices';
import { CountField } from '../../controls/fields';
import { EventPicker } from '../../controls/picker';
import { useService } from '../../service/service-context';
import type { Range } from '../../text/days';
import { PERIODS } from '../../text/periods';
import type { Selection } from '../segment-tree';
import { type LeafProps, LeafRange, useUsualRange } from './leaf-editors';
import { WhereEditor } from './where.editor';

type Frequency = NonNullable<Selection['match']> | 'minDays' | 'minStreak' | 'within' | 'minPeriods';

const FREQUENCIES: [Frequency, string][] = [
  ['any', 'on any day'],
  ['all', 'on every day'],
  ['minDays', 'on at least'],
  ['minStreak', 'in a streak of'],
  ['within', 'in a burst of'],
  ['minPeriods', 'in at least'],
  ['first', 'for the first time'],
  ['ever', 'ever'],
];

/** What was last entered in each field, including those that the current frequency hides. */
interface Entered {
  range: Range;
  days: number;
  within: number;
  division: Pick<Selection, 'period' | 'weekStart'>;
}

export function SelectionEditor(props: LeafProps<Selection>): JSX.Element {
  const { leaf, objection, onChange } = props;
  const { defaultEvent } = useService();
  const { event = defaultEvent, from, to, within, period, weekStart } = leaf;
  const [frequency, days] = [frequencyOf(leaf), leaf.minStreak ?? leaf.minDays ?? leaf.minPeriods];

  const entered = useRef<Entered>({
    range: useUsualRange(),
    days: 2,
    within: 7,
    division: { period: 'week' },
  }).current;
  if (frequency !== 'ever') entered.range = { from, to };
  entered.days = days ?? entered.days;
  entered.within = within ?? entered.within;
  if (period) entered.division = { period, weekStart };
  const change = (chosen: Frequency, changes?: Partial<Entered>): void =>
    onChange({ event: leaf.event, where: leaf.where, ...ruleOf(chosen, { ...entered, ...changes }) });

  return (
    <>
      <EventPicker label="Event" value={event} onChange={(name) => onChange({ ...leaf, event: name })} />
      <WhereEditor leaf={leaf} lead="with" onChange={onChange} />
      <Select label="How often" value={frequency} options={FREQUENCIES} onChange={change} />
      {days !== undefined && (
        <span class="term">
          <CountField
            label="Days"
            value={days}
            objection={objection}
            onChange={(count) => change(frequency, { days: count })}
          />
          {period ? (
            <Select
              label="Period"
              value={period}
              options={PERIODS.map((one) => [one, `${one}s`])}
              onChange={(chosen) => onChange({ ...leaf, period: chosen })}
            />
          ) : (
            'days'
          )}
        </span>
      )}
      {within !== undefined && (
        <span class="term">
          out of
          <CountField
            label="Within"
            value={within}
            objection={objection}
            onChange={(count) => change(frequency, { within: count })}
          />
          in a row
        </span>
      )}
      {frequency !== 'ever' && <LeafRange {...props} />}
    </>
  );
}

function frequencyOf(selection: Selection): Frequency {
  const counted = (['minStreak', 'within', 'minDays', 'minPeriods'] as const).find(
    (field) => selection[field] !== undefined,
  );
  return counted ?? selection.match ?? 'any';
}

function ruleOf(frequency: Frequency, { range, days, within, division }: Entered): Selection {
  if (frequency === 'ever') return { match: 'ever' };
  if (frequency === 'within') return { ...range, minDays: days, within };
  if (frequency === 'minPeriods') return { ...range, minPeriods: days, ...division };
  if (frequency === 'minDays' || frequency === 'minStreak') return { ...range, [frequency]: days };
  return { ...range, match: frequency };
}
