import type { ComponentChildren, JSX } from 'preact';
import { forgetKey, refresh } from '../service/api';
import type { Failure } from '../service/failure';

export function Loading({ height = 0 }: { height?: number }): JSX.Element {
  return (
    <div class="loading" role="status" aria-busy="true" style={{ height: height > 0 ? `${height}px` : '' }}>
      Loading…
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}

/** Stands in for an answer while a field has an objection. */
export function NotAsked(): JSX.Element {
  return <Empty>Correct the marked field to see the numbers.</Empty>;
}

export function Alert({ message, children }: { message: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="failure" role="alert">
      <p>{message}</p>
      {children}
    </div>
  );
}

const otherKey = <button onClick={forgetKey}>Use another key</button>;

/** A question's failure. It offers only what can help. */
export function Failed({ failure: { kind, message } }: { failure: Failure }): JSX.Element {
  const retry = kind !== 'refused' && <button onClick={refresh}>Try again</button>;
  return <Alert message={message}>{kind === 'forbidden' ? otherKey : retry}</Alert>;
}

/** An action's failure, after a sentence that says what did not happen. */
export function NotDone({ outcome, failure }: { outcome: string; failure?: Failure }): JSX.Element | null {
  if (!failure) return null;
  return <Alert message={`${outcome} ${failure.message}`}>{failure.kind === 'forbidden' && otherKey}</Alert>;
}

export function Warnings({ of: reply }: { of: object }): JSX.Element {
  const { warnings = [] } = reply as { warnings?: string[] };
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} class="warning" role="status">
          {warning}
        </p>
      ))}
    </>
  );
}

/** Says that the numbers beside it are not final. */
export function Unfinished({ children }: { children?: string | false }): JSX.Element | null {
  return children ? <p class="badge">{children}</p> : null;
}
