import type { JSX } from 'preact';
import { type Range, readRange, startOfLast } from '../text/days';
import { Select } from './choices';
import { DateField } from './fields';
import { type Objection, rangeObjection, type RangeRules } from './objections';

export interface Preset extends Range {
  text: string;
}

export const LAST_DAYS: Preset[] = [7, 30, 90, 365].map((days) => ({
  text: `Last ${days} days`,
  from: startOfLast(days),
}));

const CUSTOM = 'Custom range';

interface Props {
  range: Range;
  /** Those that break the rules are not offered. */
  presets: Preset[];
  rules: RangeRules;
  /** The first day that is meant while the range has none. */
  defaultFrom?: string;
  objection?: Objection;
  onChange: (range: Range) => void;
}

/** A preset stays relative, so a shared address keeps moving with the days. */
export function RangePicker({ range, presets, rules, defaultFrom, objection, onChange }: Props): JSX.Element {
  const { from = defaultFrom, to } = range;
  const offered = presets.filter((preset) => !rangeObjection({ from: defaultFrom, ...preset }, rules));
  const chosen = offered.find((preset) => preset.from === range.from && preset.to === to);
  const days = readRange({ from, to }, rules.today);
  const field = { earliest: rules.earliest, objection };

  function choose(text: string): void {
    const choice = offered.find((preset) => preset.text === text) ?? days;
    onChange({ from: choice.from, to: choice.to });
  }

  return (
    <>
      <Select
        label="Range"
        value={chosen?.text ?? CUSTOM}
        options={[...offered.map(({ text }) => text), CUSTOM].map((text) => [text, text])}
        onChange={choose}
      />
      {!chosen && (
        <span class="dates">
          <DateField
            {...field}
            label="From"
            value={days.from}
            onChange={(day) => onChange({ from: day, to: to ?? 'today' })}
          />
          –
          <DateField {...field} label="To" value={days.to} onChange={(day) => onChange({ from, to: day })} />
        </span>
      )}
    </>
  );
}
