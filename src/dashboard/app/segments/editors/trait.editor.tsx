import type { JSX } from 'preact';
import type { CallOptions } from '../../../../client';
import { RemoveButton } from '../../controls/choices';
import { NumberField } from '../../controls/fields';
import { Adder, type Found, Picker } from '../../controls/picker';
import { useAnswer } from '../../service/answer.hook';
import { api } from '../../service/api';
import { useService } from '../../service/service-context';
import { capitalized } from '../../text/format';
import { type Bound, BOUNDS, boundsOf, type TraitLeaf } from '../segment-tree';
import type { LeafProps } from './leaf-editors';
import { ValueChips } from './value-chips';

/** A value may hold these, but a condition on one of them alone is refused. */
const NO_VALUES = ['', '.', '..', '*'];

export function TraitEditor(props: LeafProps<TraitLeaf>): JSX.Element {
  const { leaf, onChange } = props;
  const { trait } = leaf;
  const { reply } = useAnswer({ name: trait }, api.getTrait);
  const largest = (reply?.values ?? []).map(({ value }) => value);
  const chosen = (leaf.in ?? []).map(String);
  const change = (values: string[]): void =>
    onChange({ ...leaf, in: values.length > 0 ? values : undefined });
  const optionsOf = (values: string[]): Found['options'] =>
    values.filter((value) => !chosen.includes(value)).map((value) => [value, value]);

  async function find(text: string, options: CallOptions): Promise<Found> {
    const { values, hasMore } = await searchValues(trait, text, options);
    return { options: optionsOf(values), hasMore };
  }

  return (
    <>
      <Picker
        label="Trait"
        value={trait}
        options={useService().traits.map((name) => [name, name])}
        onChange={(name) => onChange({ trait: name })}
      />
      <ValueChips lead="set to" values={chosen} onChange={change} />
      <Adder
        key={trait}
        label="Value"
        prompt={chosen.length > 0 ? 'or…' : 'with any value'}
        options={optionsOf(largest)}
        find={reply?.nextCursor === null ? undefined : find}
        onAdd={(value) => change([...chosen, value])}
      />
      <BoundsEditor {...props} usual={largest.map(Number).find(Number.isFinite)} />
    </>
  );
}

/** A new bound starts at the `usual` number. A trait that has none is offered no bound. */
function BoundsEditor({
  leaf,
  objection,
  onChange,
  usual,
}: LeafProps<TraitLeaf> & { usual?: number }): JSX.Element {
  const given = boundsOf(leaf);
  const others = (Object.keys(BOUNDS) as Bound[]).filter((bound) => !given.includes(bound));
  return (
    <>
      {given.map((bound, index) => (
        <span key={bound} class="term">
          {index === 0 ? 'that is' : 'and'} {BOUNDS[bound]}
          <NumberField
            label={capitalized(BOUNDS[bound])}
            value={leaf[bound]!}
            objection={objection}
            onChange={(number) => onChange({ ...leaf, [bound]: number })}
          />
          <RemoveButton
            label={`Remove “${BOUNDS[bound]}”`}
            onRemove={() => onChange({ ...leaf, [bound]: undefined })}
          />
        </span>
      ))}
      {usual !== undefined && others.length > 0 && (
        <Adder
          label="Comparison"
          prompt="compare…"
          options={others.map((bound) => [bound, BOUNDS[bound]])}
          onAdd={(bound) => onChange({ ...leaf, [bound]: usual })}
        />
      )}
    </>
  );
}

async function searchValues(
  trait: string,
  search: string,
  options: CallOptions,
): Promise<{ values: string[]; hasMore: boolean }> {
  const page = await api.getTrait({ name: trait, search }, options);
  const [values, hasMore] = [page.values.map(({ value }) => value), page.nextCursor !== null];
  // A short value, such as 7, may be part of more than a page of larger ones.
  const whole = search.trim();
  if (hasMore && !values.includes(whole) && !NO_VALUES.includes(whole)) {
    const { count } = await api.countSegment({ segment: { trait, in: [whole] } }, options);
    if (count > 0) values.unshift(whole);
  }
  return { values, hasMore };
}
