import type { JSX } from 'preact';
import type { Schemas } from '../../../client';
import { startOfLast } from '../data/days';
import type { Condition } from '../data/segment.tree';
import { useService } from '../data/service.context';
import { EventSelect, Field, Select } from '../parts/controls';
import { lastDays, type Preset, RangePicker } from '../parts/range.picker';

type Selection = Schemas['Selection'];
type Frequency = NonNullable<Selection['match']> | 'minDays';

const FREQUENCIES: [Frequency, string][] = [
  ['any', 'on any day'],
  ['all', 'on every day'],
  ['minDays', 'on at least'],
  ['first', 'for the first time'],
  ['ever', 'ever'],
];

const PRESETS: Preset[] = [
  { text: 'Today', from: 'today' },
  { text: 'Yesterday', from: 'yesterday', to: 'yesterday' },
  ...lastDays(),
];

interface Props {
  node: Condition;
  onChange: (node: Condition) => void;
}

export function ConditionEditor({ node, onChange }: Props): JSX.Element {
  const { selection, isNegated } = node;
  const { defaultEvent } = useService();
  const { event = defaultEvent, match = 'any', minDays } = selection;
  const change = (changes: Selection): void =>
    onChange({ isNegated, selection: { ...selection, ...changes } });
  return (
    <div class="sentence" role="group" aria-label="Condition">
      <Select
        label="Did or did not"
        value={isNegated ? 'not' : 'did'}
        options={[
          ['did', 'did'],
          ['not', 'did not do'],
        ]}
        onChange={(value) => onChange({ selection, isNegated: value === 'not' })}
      />
      <EventSelect label="Event" value={event} onChange={(name) => change({ event: name })} />
      <Select
        label="How often"
        value={minDays === undefined ? match : 'minDays'}
        options={FREQUENCIES}
        onChange={(frequency) => onChange({ isNegated, selection: withFrequency(selection, frequency) })}
      />
      {minDays !== undefined && (
        <>
          <Field
            label="Days"
            type="number"
            min={1}
            max={366}
            value={String(minDays)}
            onChange={(days) => change({ minDays: Number(days) })}
          />
          days
        </>
      )}
      {match !== 'ever' && <RangePicker range={selection} presets={PRESETS} onChange={change} />}
    </div>
  );
}

function withFrequency({ event, from = startOfLast(30), to }: Selection, frequency: Frequency): Selection {
  if (frequency === 'ever') return { event, match: 'ever' };
  return { event, from, to, ...(frequency === 'minDays' ? { minDays: 2 } : { match: frequency }) };
}
