import { createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { RemoveButton, Select } from '../../controls/choices';
import { CountField } from '../../controls/fields';
import type { Objection } from '../../controls/objections';
import { EventPicker, Picker } from '../../controls/picker';
import { LAST_DAYS, type Preset, RangePicker } from '../../controls/range-picker';
import { StepsEditor } from '../../controls/steps.editor';
import { useService } from '../../service/service-context';
import { daysAgo, daysAgoOf, startOfLast } from '../../text/days';
import { nameOfDay } from '../../text/ranges';
import { rangeRulesOf } from '../segment-objections';
import {
  type AfterLeaf,
  DEFAULT_FUNNEL_DAYS,
  delayOf,
  type FunnelLeaf,
  type OnlineLeaf,
  type SavedLeaf,
  type Selection,
} from '../segment-tree';
import { WhereEditor } from './where.editor';

export interface LeafProps<Leaf> {
  leaf: Leaf;
  objection?: Objection;
  onChange: (leaf: Leaf) => void;
}

const PRESETS: Preset[] = [
  { text: 'Today', from: 'today' },
  { text: 'Yesterday', from: 'yesterday', to: 'yesterday' },
  ...LAST_DAYS,
];

/** Whether the segment is rolled up nightly. Its conditions are then offered no range that ends today. */
export const IsNightly = createContext(false);

/** The range that a new condition starts with. */
export const useUsualRange = (): { from: string; to?: string } =>
  useContext(IsNightly) ? { from: daysAgo(30), to: 'yesterday' } : { from: startOfLast(30) };

export function LeafRange<Leaf extends Selection | FunnelLeaf>({
  leaf,
  objection,
  onChange,
}: LeafProps<Leaf>): JSX.Element {
  const isNightly = useContext(IsNightly);
  return (
    <RangePicker
      range={leaf}
      presets={PRESETS.filter(({ to }) => !isNightly || daysAgoOf(to) !== 0)}
      rules={rangeRulesOf(leaf, useService())}
      objection={objection}
      onChange={(range) => onChange({ ...leaf, ...range })}
    />
  );
}

export function FunnelEditor(props: LeafProps<FunnelLeaf>): JSX.Element {
  const { leaf, objection, onChange } = props;
  return (
    <>
      <StepsEditor
        steps={leaf.funnel}
        within={leaf.within ?? DEFAULT_FUNNEL_DAYS}
        attempts={leaf.attempts ?? 'first'}
        objection={objection}
        onSteps={(funnel) => onChange({ ...leaf, funnel })}
        onWithin={(within) => onChange({ ...leaf, within })}
        onAttempts={(attempts) => onChange({ ...leaf, attempts })}
      />
      <span>begun in</span>
      <LeafRange {...props} />
      <WhereEditor leaf={leaf} lead="step 1 with" onChange={onChange} />
    </>
  );
}

export function AfterEditor({ leaf, objection, onChange }: LeafProps<AfterLeaf>): JSX.Element {
  const { defaultEvent, today } = useService();
  const { after, did = defaultEvent, period = 'day', until } = leaf;
  const changeEntry = (entry: AfterLeaf['after']): void => onChange({ ...leaf, after: entry });
  const delayField = (label: string, index: number): JSX.Element => (
    <CountField
      label={label}
      min={0}
      value={delayOf(leaf)[index]!}
      objection={objection}
      onChange={(count) =>
        onChange({ ...leaf, [leaf.periods ? 'periods' : 'days']: delayOf(leaf).with(index, count) })
      }
    />
  );
  return (
    <>
      <EventPicker label="Later event" value={did} onChange={(name) => onChange({ ...leaf, did: name })} />
      <span class="term">
        {delayField('Soonest', 0)} to {delayField('Latest', 1)} {period}s
      </span>
      <span>after they first did</span>
      <EventPicker
        label="Event"
        value={after.event ?? defaultEvent}
        onChange={(event) => changeEntry({ ...after, event })}
      />
      <WhereEditor leaf={after} lead="with" onChange={changeEntry} />
      <Select
        label="Entry"
        value={after.match ?? 'any'}
        options={[
          ['any', 'in the range'],
          ['first', 'ever, in the range'],
        ]}
        onChange={(match) => changeEntry({ ...after, match })}
      />
      <LeafRange leaf={after} objection={objection} onChange={changeEntry} />
      {until !== undefined && (
        <span class="chip">
          up to {nameOfDay(until, today)}
          <RemoveButton
            label="Remove the last day"
            onRemove={() => onChange({ ...leaf, until: undefined })}
          />
        </span>
      )}
    </>
  );
}

export function OnlineEditor({ leaf, objection, onChange }: LeafProps<OnlineLeaf>): JSX.Element {
  return (
    <>
      <span>in the last</span>
      <CountField
        label="Minutes"
        value={leaf.online}
        objection={objection}
        onChange={(online) => onChange({ online })}
      />
      <span>minutes</span>
    </>
  );
}

export function SavedEditor({ leaf, objection, onChange }: LeafProps<SavedLeaf>): JSX.Element {
  return (
    <Picker
      label="Saved segment"
      value={leaf.saved}
      options={useService().savedSegments.map(({ name }) => [name, name])}
      objection={objection}
      onChange={(saved) => onChange({ saved })}
    />
  );
}
