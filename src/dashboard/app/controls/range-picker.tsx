import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { daysAgo, daysAgoOf, moves, type Range, readRange, type Span, startOfLast } from '../text/days';
import { kindOfRange, type RangeKind, rangeOfKind } from '../text/ranges';
import { Select } from './choices';
import { CountField, DateField } from './fields';
import { type Objection, rangeObjection, type RangeRules } from './objections';

export interface Preset extends Range {
  text: string;
}

const LENGTHS = [7, 30, 90, 365];

export const LAST_DAYS: Preset[] = [
  ...LENGTHS.map((days) => ({ text: `Last ${days} days`, from: startOfLast(days) })),
  ...LENGTHS.map((days) => ({ text: `${days} days to yesterday`, from: daysAgo(days), to: 'yesterday' })),
];

const KINDS: Record<RangeKind, string> = {
  moving: 'Moving range',
  fixed: 'Fixed dates',
  fixedStart: 'Fixed start',
  fixedEnd: 'Fixed end',
};

/** A range with only its end fixed shrinks to nothing, so that kind is shown but never offered. */
const OFFERED_KINDS: RangeKind[] = ['moving', 'fixed', 'fixedStart'];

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

/** Equal for all spellings of one range, such as `-1d` and `yesterday`. */
const identityOf = ({ from, to }: Range): string =>
  String([from && (daysAgoOf(from) ?? from), daysAgoOf(to) ?? to]);

/** Names a preset, or else the kind of the range and its ends. Editing an end never changes the kind. */
export function RangePicker({ range, presets, rules, defaultFrom, objection, onChange }: Props): JSX.Element {
  const { today, earliest } = rules;
  // A range that is being edited keeps its fields, even where it equals a preset.
  const [edited, setEdited] = useState<string>();
  const offered = presets.filter(({ from = defaultFrom, to }) => !rangeObjection({ from, to }, rules));
  const identity = identityOf(range);
  const chosen = offered.find((preset) => identityOf(preset) === identity && identity !== edited);

  const { to = 'today' } = range;
  const usual = rangeOfKind(moves(to) ? 'moving' : 'fixed', { from: defaultFrom, to }, today);
  const ends = { from: range.from ?? usual.from, to };
  const kind = kindOfRange(ends);
  const kinds = [...new Set([...OFFERED_KINDS, kind])];
  const texts = [...offered.map(({ text }) => text), ...kinds.map((one) => KINDS[one])];

  function edit(changed: Span): void {
    setEdited(identityOf(changed));
    onChange(changed);
  }

  function choose(text: string): void {
    const chosenKind = kinds.find((one) => KINDS[one] === text);
    if (chosenKind) return edit(rangeOfKind(chosenKind, ends, today));
    const preset = offered.find((one) => one.text === text)!;
    setEdited(undefined);
    onChange({ from: preset.from, to: preset.to });
  }

  function fieldOf(end: keyof Span, label: string): JSX.Element {
    const [ago, change] = [daysAgoOf(ends[end]), (day: string): void => edit({ ...ends, [end]: day })];
    const field = { label, objection };
    if (ago !== undefined)
      return <CountField {...field} min={0} value={ago} onChange={(days) => change(daysAgo(days))} />;
    return <DateField {...field} earliest={earliest} value={readRange(ends, today)[end]} onChange={change} />;
  }

  return (
    <>
      <Select
        label="Range"
        value={chosen?.text ?? KINDS[kind]}
        options={texts.map((text) => [text, text])}
        onChange={choose}
      />
      {!chosen && (
        <span class="dates">
          {fieldOf('from', 'From')}
          <span>{kind === 'fixedEnd' ? 'days ago to' : 'to'}</span>
          {fieldOf('to', 'To')}
          {moves(to) && <span>days ago</span>}
        </span>
      )}
    </>
  );
}
