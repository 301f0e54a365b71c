import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  /** What the field starts with. */
  name: string;
  /** The text of the button that sends it. */
  verb: string;
  isBusy: boolean;
  onSubmit: (name: string) => void;
  onCancel: () => void;
}

/** Asks for a name, in the place of the button that opened it. */
export function NameForm({ name, verb, isBusy, onSubmit, onCancel }: Props): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    input.current!.focus();
    input.current!.select();
  }, []);

  function submit(submission: Event): void {
    submission.preventDefault();
    onSubmit(input.current!.value.trim());
  }

  return (
    <form class="actions naming" onSubmit={submit} onKeyDown={({ key }) => key === 'Escape' && onCancel()}>
      <input ref={input} aria-label="Name" placeholder="Name" defaultValue={name} required />
      <button class="primary" aria-disabled={isBusy}>
        {verb}
      </button>
      <button type="button" class="quiet" onClick={onCancel}>
        Cancel
      </button>
    </form>
  );
}

/** For the button that a name form replaces: it gets the focus back when the form closes. */
export function useOpener(isOpen: boolean): RefObject<HTMLButtonElement> {
  const [button, wasOpen] = [useRef<HTMLButtonElement>(null), useRef(false)];
  useLayoutEffect(() => {
    if (wasOpen.current) button.current?.focus();
    wasOpen.current = isOpen;
  }, [isOpen]);
  return button;
}
