import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ApiError } from '../../../client';
import { changeKey, storedKey } from '../data/api';

export function KeyPrompt({ refusal }: { refusal: ApiError }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current!.focus(), []);

  function submit(event: Event): void {
    event.preventDefault();
    changeKey(input.current!.value.trim());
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
      {storedKey() && (
        <p class="complaint" role="alert">
          {refusal.status === 403
            ? 'That key may write, but not read.'
            : 'The service does not know that key.'}
        </p>
      )}
      <button class="primary">Open the dashboard</button>
    </form>
  );
}
