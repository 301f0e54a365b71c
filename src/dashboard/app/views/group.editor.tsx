import type { JSX } from 'preact';
import { type Condition, type Group, type Node, type Operator, withParts } from '../data/segment.tree';
import { Select } from '../parts/controls';
import { ConditionEditor } from './condition.editor';

interface Props {
  node: Group;
  /** What a new condition starts as. */
  fresh: Condition;
  onChange: (node: Node) => void;
}

const OPERATORS: [Operator, string][] = [
  ['and', 'all of these (and)'],
  ['or', 'any of these (or)'],
  ['xor', 'just one of these (xor)'],
];

export function GroupEditor({ node, fresh, onChange }: Props): JSX.Element {
  const { parts, operator, isNegated } = node;
  const change = (changed: Node[]): void => onChange(withParts(node, changed));
  const freshGroup: Group = { isNegated: false, operator: operator === 'or' ? 'and' : 'or', parts: [fresh] };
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
          onChange={(value) => onChange({ ...node, isNegated: value === 'not' })}
        />
        <Select
          label="Operator"
          value={operator}
          options={OPERATORS.filter(([one]) => one !== 'xor' || parts.length === 2)}
          onChange={(value) => onChange({ ...node, operator: value })}
        />
      </div>
      <ul>
        {parts.map((part, index) => {
          const replace = (edited: Node): void => change(parts.with(index, edited));
          return (
            <li>
              {'parts' in part ? (
                <GroupEditor node={part} fresh={fresh} onChange={replace} />
              ) : (
                <ConditionEditor node={part} onChange={replace} />
              )}
              {parts.length > 1 && (
                <button class="quiet" aria-label="Remove" onClick={() => change(parts.toSpliced(index, 1))}>
                  ✕
                </button>
              )}
            </li>
          );
        })}
      </ul>
      <div class="additions">
        <button onClick={() => change([...parts, fresh])}>Add condition</button>
        <button onClick={() => change([...parts, freshGroup])}>Add group</button>
      </div>
    </div>
  );
}
