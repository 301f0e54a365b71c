import type { JSX } from 'preact';
import { RemoveButton } from '../../controls/choices';

interface Props {
  /** The words before the first value. */
  lead: string;
  values: string[];
  onChange: (values: string[]) => void;
}

/** The values of a trait or a property that a condition takes. Each can be removed. */
export function ValueChips({ lead, values, onChange }: Props): JSX.Element {
  return (
    <>
      {values.map((value, index) => (
        <span key={value} class="term">
          {index === 0 ? lead : 'or'}
          <span class="chip">
            <bdi>{value}</bdi>
            <RemoveButton label={`Remove ${value}`} onRemove={() => onChange(values.toSpliced(index, 1))} />
          </span>
        </span>
      ))}
    </>
  );
}
