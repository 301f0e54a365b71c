import type { JSX } from 'preact';
import { RemoveButton } from '../../controls/choices';
import { Picker } from '../../controls/picker';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import type { TraitLeaf } from '../segment-tree';
import type { LeafProps } from './leaf-editors';

export function TraitEditor({
  leaf: { trait, in: given = [] },
  onChange,
}: LeafProps<TraitLeaf>): JSX.Element {
  const { reply } = useAnswer({ name: trait }, api.getTrait);
  const chosen = given.map(String);
  const others = (reply?.values ?? []).map(({ value }) => value).filter((value) => !chosen.includes(value));
  const change = (values: string[]): void => onChange({ trait, in: values.length > 0 ? values : undefined });
  return (
    <>
      <Picker
        label="Trait"
        value={trait}
        options={useService().traits.map((name) => [name, name])}
        onChange={(name) => onChange({ trait: name })}
      />
      {chosen.map((value, index) => (
        <span key={value} class="term">
          {index === 0 ? 'set to' : 'or'}
          <span class="chip">
            <bdi>{value}</bdi>
            <RemoveButton label={`Remove ${value}`} onRemove={() => change(chosen.toSpliced(index, 1))} />
          </span>
        </span>
      ))}
      <Picker
        label="Value"
        value=""
        options={[
          ['', chosen.length > 0 ? 'or…' : 'with any value'],
          ...others.map((value) => [value, value] as const),
        ]}
        onChange={(value) => value !== '' && change([...chosen, value])}
      />
    </>
  );
}
