import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { enterKey, type LockReason } from '../service/api';

const COMPLAINTS = {
  unknownKey: 'The service does not know that key.',
  cannotRead: 'That key may write, but not read.',
};

export function KeyPrompt({ reason }: { reason: LockReason }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current!.focus(), []);

  function submit(event: Event): void {
    event.preventDefault();
    enterKey(input.current!.value.trim());
  }

  return (
    <form class="panel welcome narrow" onSubmit={submit}>
      <h1>Enter a key</h1>
      <p class="note">
        Use one of the service's <code>READ_KEYS</code> or <code>ADMIN_KEYS</code>. It is kept until this tab
        closes.
      </p>
      <input
        ref={input}
        type="password"
        aria-label="Key"
        autocomplete="current-password"
        pattern="\s*[!-~]+\s*"
        title="A key has no spaces or accented letters"
        required
      />
      {reason !== 'noKey' && (
        <p class="complaint" role="alert">
          {COMPLAINTS[reason]}
        </p>
      )}
      <button class="primary">Open the dashboard</button>
    </form>
  );
}
