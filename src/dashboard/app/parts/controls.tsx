import type { ComponentProps, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useService } from '../data/service.context';

interface ControlProps<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

interface ChoiceProps<Value> extends ControlProps<Value> {
  options: readonly (readonly [value: Value, text: string])[];
}

export function Select<Value extends string>({
  label,
  value,
  options,
  onChange,
}: ChoiceProps<Value>): JSX.Element {
  // An address may hold a value that is not on offer, and the control must not claim another.
  const isOffered = options.some(([option]) => option === value);
  return (
    <select
      aria-label={label}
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

export function EventSelect(props: ControlProps<string>): JSX.Element {
  return <Select {...props} options={useService().events.map(({ name }) => [name, name])} />;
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

type FieldProps = ControlProps<string> &
  Pick<ComponentProps<'input'>, 'min' | 'max'> & { type: 'date' | 'number' };

/** Reports only valid values, and leaves a half-typed one alone until the focus moves on. */
export function Field({ label, value, onChange, ...limits }: FieldProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  function restore(): void {
    if (input.current && input.current.value !== value) input.current.value = value;
  }
  useLayoutEffect(restore, [value]);
  return (
    <input
      {...limits}
      ref={input}
      aria-label={label}
      required
      onInput={({ currentTarget }) => currentTarget.validity.valid && onChange(currentTarget.value)}
      onBlur={restore}
    />
  );
}
