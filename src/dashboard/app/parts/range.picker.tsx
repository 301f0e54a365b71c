import type { JSX } from 'preact';
import { readDay, type Span, startOfLast } from '../data/days';
import { useService } from '../data/service.context';
import { Field, Select } from './controls';

type Range = Partial<Span>;

export interface Preset extends Range {
  text: string;
}

export const lastDays = (most = Infinity): Preset[] =>
  [7, 30, 90, 365]
    .filter((days) => days <= most)
    .map((days) => ({ text: `Last ${days} days`, from: startOfLast(days) }));

const CUSTOM = 'Custom range';
const DATE_LIMITS = { type: 'date', min: '1990-01-01', max: '9999-12-31' } as const;

interface Props {
  range: Range;
  presets: Preset[];
  /** The first day that is meant while the range has none. */
  defaultFrom?: string;
  onChange: (range: Range) => void;
}

/** A preset stays relative, so a shared address keeps moving with the days. */
export function RangePicker({ range, presets, defaultFrom = '', onChange }: Props): JSX.Element {
  const { today } = useService();
  const preset = presets.find(({ from, to }) => from === range.from && to === range.to);
  const days = { from: readDay(range.from ?? defaultFrom, today), to: readDay(range.to ?? 'today', today) };

  function choose(text: string): void {
    const { from, to } = presets.find((one) => one.text === text) ?? days;
    onChange({ from, to });
  }

  return (
    <>
      <Select
        label="Range"
        value={preset?.text ?? CUSTOM}
        options={[...presets.map(({ text }) => text), CUSTOM].map((text) => [text, text])}
        onChange={choose}
      />
      {!preset && (
        <span class="dates">
          <Field
            {...DATE_LIMITS}
            label="From"
            value={days.from}
            onChange={(from) => onChange({ ...days, from })}
          />
          –
          <Field {...DATE_LIMITS} label="To" value={days.to} onChange={(to) => onChange({ ...days, to })} />
        </span>
      )}
    </>
  );
}
