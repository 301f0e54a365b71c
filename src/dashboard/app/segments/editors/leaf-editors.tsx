import type { JSX } from 'preact';
import { CountField } from '../../controls/fields';
import type { Objection } from '../../controls/objections';
import { Picker } from '../../controls/picker';
import { LAST_DAYS, type Preset, RangePicker } from '../../controls/range-picker';
import { StepsEditor } from '../../controls/steps.editor';
import { useService } from '../../service/service-context';
import { rangeRulesOf } from '../segment-objections';
import {
  DEFAULT_FUNNEL_DAYS,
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

export function LeafRange<Leaf extends Selection | FunnelLeaf>({
  leaf,
  objection,
  onChange,
}: LeafProps<Leaf>): JSX.Element {
  return (
    <RangePicker
      range={leaf}
      presets={PRESETS}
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
        attempts={leaf.attempts}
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
