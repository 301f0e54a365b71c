import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Segment } from '../../../../client';
import { RemoveButton, Select } from '../../controls/choices';
import { Complaint } from '../../controls/fields';
import { groupObjection } from '../segment-objections';
import { type Group, groupOf, type Leaf, type Node, nodeOf, type Operator, segmentOf } from '../segment-tree';
import { ConditionEditor } from './condition.editor';

interface Props<Value> {
  value: Value;
  /** What a new condition starts as. */
  fresh: Leaf;
  onChange: (value: Value) => void;
}

const OPERATORS: [Operator, string][] = [
  ['and', 'all of these (and)'],
  ['or', 'any of these (or)'],
  ['xor', 'just one of these (xor)'],
];

export function SegmentEditor({ value, fresh, onChange }: Props<Segment>): JSX.Element {
  return (
    <GroupEditor
      value={groupOf(nodeOf(value))}
      fresh={fresh}
      onChange={(group) => onChange(segmentOf(group))}
    />
  );
}

function GroupEditor({ value: group, fresh, onChange }: Props<Group>): JSX.Element {
  const { parts, operator, isNegated } = group;
  const objection = groupObjection(group);
  const change = (changed: Node[]): void => onChange({ ...group, parts: changed });
  const condition = { isNegated: false, leaf: fresh };
  const subgroup: Group = {
    isNegated: false,
    operator: operator === 'or' ? 'and' : 'or',
    parts: [condition],
  };

  // A part keeps its key when an earlier one is removed, and so keeps what its editor remembers.
  const keys = useRef<object[]>([]).current;
  function remove(index: number): void {
    keys.splice(index, 1);
    change(parts.toSpliced(index, 1));
  }

  return (
    <div class="group" role="group" aria-label="Group">
      <div class="sentence">
        Users who
        <Select
          label="Match or not"
          value={isNegated ? 'not' : 'match'}
          options={[
            ['match', 'match'],
            ['not', 'do not match'],
          ]}
          onChange={(choice) => onChange({ ...group, isNegated: choice === 'not' })}
        />
        <Select
          label="Operator"
          value={operator}
          options={OPERATORS}
          objection={objection}
          onChange={(choice) => onChange({ ...group, operator: choice })}
        />
        <Complaint objection={objection} />
      </div>
      <ul>
        {parts.map((part, index) => {
          const replace = (edited: Node): void => change(parts.with(index, edited));
          return (
            <li key={(keys[index] ??= {})}>
              {'parts' in part ? (
                <GroupEditor value={part} fresh={fresh} onChange={replace} />
              ) : (
                <ConditionEditor condition={part} onChange={replace} />
              )}
              {parts.length > 1 && <RemoveButton label="Remove" onRemove={() => remove(index)} />}
            </li>
          );
        })}
      </ul>
      <div class="sentence">
        <button class="add" onClick={() => change([...parts, condition])}>
          Add condition
        </button>
        <button class="add" onClick={() => change([...parts, subgroup])}>
          Add group
        </button>
      </div>
    </div>
  );
}
