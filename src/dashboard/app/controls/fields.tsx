import type { ComponentProps, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ControlProps } from './choices';
import { LIMITS, type Objection } from './objections';

/** A browser does not tell what was typed into a date field unless it is a date. This stands for it. */
const NO_DATE = 'invalid';

type InputProps = ControlProps<string> &
  Pick<ComponentProps<'input'>, 'type' | 'min' | 'max' | 'step'> & { means: (text: string) => string };

/** Reports every edit, valid or not, and never rewrites text that already `means` the value. */
function Input({ label, value, onChange, objection, means, ...attributes }: InputProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current!.value === '' && value === '') return;
    if (means(input.current!.value) !== value || input.current !== document.activeElement) {
      input.current!.value = value;
    }
  }, [value]);
  return (
    <input
      {...attributes}
      ref={input}
      aria-label={label}
      aria-invalid={objection?.field === label}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

export function DateField({
  onChange,
  earliest,
  ...props
}: ControlProps<string> & { earliest?: string | null }): JSX.Element {
  return (
    <Input
      {...props}
      type="date"
      min={earliest ?? LIMITS.firstDay}
      max="9999-12-31"
      means={String}
      onChange={(day) => onChange(day || NO_DATE)}
    />
  );
}

/** An empty field has a value below `min`, so that it is marked and not taken for 0. */
export function CountField({
  value,
  onChange,
  min = 1,
  ...props
}: ControlProps<number> & { min?: number }): JSX.Element {
  const countOf = (text: string): number => (text === '' ? min - 1 : Number(text));
  return (
    <Input
      {...props}
      type="number"
      min={min}
      value={String(value)}
      means={(text) => String(countOf(text))}
      onChange={(text) => onChange(countOf(text))}
    />
  );
}

/** Takes any number. Without one its value is NaN, which an address turns into null. */
export function NumberField({ value, onChange, ...props }: ControlProps<number>): JSX.Element {
  const textOf = (number: number): string => (Number.isFinite(number) ? String(number) : '');
  return (
    <Input
      {...props}
      type="number"
      step="any"
      value={textOf(value)}
      means={(text) => textOf(parseFloat(text))}
      onChange={(text) => onChange(parseFloat(text))}
    />
  );
}

/** Says what is wrong with the marked field beside it. */
export function Complaint({ objection }: { objection?: Objection }): JSX.Element | null {
  if (!objection) return null;
  return (
    <p class="complaint" role="alert">
      {objection.text}
    </p>
  );
}
