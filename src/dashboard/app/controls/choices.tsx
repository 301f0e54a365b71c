import type { ComponentChildren, JSX } from 'preact';
import { usePassingFocus } from './focus';
import type { Objection } from './objections';

export interface ControlProps<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
  /** Marks the control, if it names this one. */
  objection?: Objection;
}

export interface ChoiceProps<Value> extends ControlProps<Value> {
  options: readonly (readonly [value: Value, text: string])[];
}

export function Select<Value extends string>(props: ChoiceProps<Value>): JSX.Element {
  const { label, value, options, onChange, objection } = props;
  // An address may hold a value that is not on offer, and the control must not claim another.
  const isOffered = options.some(([option]) => option === value);
  return (
    <select
      aria-label={label}
      aria-invalid={objection?.field === label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as Value)}
    >
      {[...options, ...(isOffered ? [] : [[value, value]])].map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Toggle<Value extends string>({
  label,
  value,
  options,
  onChange,
}: ChoiceProps<Value>): JSX.Element {
  return (
    <div class="toggle" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

interface RemoveProps {
  label: string;
  onRemove: () => void;
  /** Words in place of the cross, for a removal that cannot be undone. */
  children?: ComponentChildren;
}

/**
 * When it goes with its item, however much later, the nearest control gets the focus. The second click of a
 * double click is ignored: by then, the next item's button is under the pointer.
 */
export function RemoveButton({ label, onRemove, children }: RemoveProps): JSX.Element {
  return (
    <button
      ref={usePassingFocus()}
      type="button"
      class={children ? 'danger' : 'quiet'}
      aria-label={label}
      onClick={({ detail: clicks }) => clicks < 2 && onRemove()}
    >
      {children ?? '✕'}
    </button>
  );
}
