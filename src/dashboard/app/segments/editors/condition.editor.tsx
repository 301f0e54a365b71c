import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { Select } from '../../controls/choices';
import { Complaint } from '../../controls/fields';
import { firstSteps } from '../../controls/steps.editor';
import { usualEvent, useService } from '../../service/service-context';
import { leafObjection } from '../segment-objections';
import { type Condition, DEFAULT_FUNNEL_DAYS, type Leaf } from '../segment-tree';
import {
  AfterEditor,
  FunnelEditor,
  type LeafProps,
  OnlineEditor,
  SavedEditor,
  useUsualRange,
} from './leaf-editors';
import { SelectionEditor } from './selection.editor';
import { TraitEditor } from './trait.editor';

/** For each kind of condition, its verb and the opposite. */
const VERBS = {
  event: ['did', 'did not do'],
  trait: ['have the trait', 'do not have the trait'],
  funnel: ['completed the funnel', 'did not complete the funnel'],
  after: ['later did', 'did not later do'],
  online: ['were online', 'were not online'],
  hour: ['were seen in the hour', 'were not seen in the hour'],
  saved: ['are in the saved segment', 'are not in the saved segment'],
} as const;

type Kind = keyof typeof VERBS;

const KINDS = Object.keys(VERBS) as Kind[];

const kindOf = (leaf: Leaf): Kind => KINDS.find((kind) => kind !== 'event' && kind in leaf) ?? 'event';

/** What each kind starts as. There is none where the data has nothing to ask about. */
function useFreshLeaves(): Partial<Record<Kind, Leaf>> {
  const [service, range] = [useService(), useUsualRange()];
  const [[trait], [saved]] = [service.traits, service.savedSegments];
  const event = usualEvent(service);
  return {
    event: { event, ...range },
    trait: trait === undefined ? undefined : { trait },
    funnel: { funnel: firstSteps(service), ...range, within: DEFAULT_FUNNEL_DAYS, attempts: 'any' },
    after: { after: { event, ...range }, did: event, days: [1, 7] },
    online: service.recentHours === null ? undefined : { online: 5 },
    saved: saved && { saved: saved.name },
  };
}

interface Props {
  condition: Condition;
  onChange: (condition: Condition) => void;
}

export function ConditionEditor({ condition: { leaf, isNegated }, onChange }: Props): JSX.Element {
  const service = useService();
  const objection = leafObjection(leaf, service);

  // Choosing another kind, and then this one again, brings back what was entered.
  const entered = useRef<Partial<Record<Kind, Leaf>>>({}).current;
  entered[kindOf(leaf)] = leaf;
  const leaves = { ...useFreshLeaves(), ...entered };
  const choices = KINDS.filter((kind) => leaves[kind]).flatMap((kind) =>
    VERBS[kind].map((verb, index) => ({ verb, condition: { leaf: leaves[kind]!, isNegated: index === 1 } })),
  );

  return (
    <div class="sentence" role="group" aria-label="Condition">
      <Select
        label="Kind of condition"
        value={VERBS[kindOf(leaf)][isNegated ? 1 : 0]}
        options={choices.map(({ verb }) => [verb, verb])}
        onChange={(chosen) => onChange(choices.find(({ verb }) => verb === chosen)!.condition)}
      />
      <LeafEditor
        leaf={leaf}
        objection={objection}
        onChange={(edited) => onChange({ isNegated, leaf: edited })}
      />
      <Complaint objection={objection} />
    </div>
  );
}

function LeafEditor({ leaf, ...props }: LeafProps<Leaf>): JSX.Element {
  if ('trait' in leaf) return <TraitEditor leaf={leaf} {...props} />;
  if ('funnel' in leaf) return <FunnelEditor leaf={leaf} {...props} />;
  if ('after' in leaf) return <AfterEditor leaf={leaf} {...props} />;
  if ('online' in leaf) return <OnlineEditor leaf={leaf} {...props} />;
  if ('hour' in leaf) return <span>from {leaf.hour}</span>;
  if ('saved' in leaf) return <SavedEditor leaf={leaf} {...props} />;
  return <SelectionEditor leaf={leaf} {...props} />;
}
