import type { JSX } from 'preact';
import { navigate } from '../address/address';
import { Picker } from '../controls/picker';
import { useService } from '../service/service-context';
import { nounOf } from '../text/wording';
import type { Query, Scope } from './scope';

/** Sets a property apart from a trait of the same name. No name ends in a space. */
const asProperty = (name: string): string => `${name} `;

export function BreakdownPicker({ scope: { query, without } }: { scope: Scope }): JSX.Element | null {
  const [{ traits, properties }, { by, byProperty }] = [useService(), query];
  const ofVisits = without.includes('byProperty') ? [] : properties.map(({ name }) => name);
  const chosen = by ?? (byProperty && asProperty(byProperty));
  if (traits.length + ofVisits.length === 0 && chosen === undefined) return null;

  function choose(option: string): void {
    const property = ofVisits.find((name) => asProperty(name) === option);
    navigate({ by: property ? undefined : option || undefined, byProperty: property });
  }

  return (
    <span class="term">
      Break down by
      <Picker
        label="Break down by"
        value={chosen ?? ''}
        options={[
          ['', 'Nothing'],
          ...traits.map((name) => [name, name] as const),
          ...ofVisits.map((name) => [asProperty(name), `${name} (property)`] as const),
        ]}
        onChange={choose}
      />
    </span>
  );
}

/** Says when the groups do not add up to the total. */
export function OverlapNote({ unit, by, byProperty }: Query): JSX.Element | null {
  const reason = byProperty
    ? `each ${nounOf(unit)} counts under every ${byProperty} that they came with, and a visit without one is in no group`
    : unit && by && by !== unit && `an account counts under every ${by} that one of its users has`;
  return reason ? <p class="note">Groups can overlap, and need not add up to the total: {reason}.</p> : null;
}
