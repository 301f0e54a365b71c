import type { ComponentChildren, JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { forgetKey, refresh } from '../service/api';
import type { Failure } from '../service/failure';
import { type Labels, reworded } from '../service/form-words';
import { ServiceContext } from '../service/service-context';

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

const RIGHTS = { read: 'Your key may only read.', write: 'Your key may read and record.', admin: '' };

interface FailureProps {
  /** A sentence that says what did not happen. */
  outcome?: string;
  failure?: Failure;
  /** What can help, unless that is another key. */
  children?: ComponentChildren;
}

/** An action's failure. */
export function NotDone({ outcome, failure, children }: FailureProps): JSX.Element | null {
  const role = useContext(ServiceContext)?.role;
  if (!failure) return null;
  const isForbidden = failure.kind === 'forbidden';
  const sentences = [outcome, isForbidden && role && RIGHTS[role], failure.message];
  return (
    <Alert message={sentences.filter(Boolean).join(' ')}>
      {isForbidden ? <button onClick={forgetKey}>Use another key</button> : children}
    </Alert>
  );
}

/** A question's failure. It offers only what can help. */
export function Failed({ failure }: { failure: Failure }): JSX.Element {
  return (
    <NotDone failure={failure}>
      {failure.kind !== 'refused' && <button onClick={refresh}>Try again</button>}
    </NotDone>
  );
}

export function Warnings({ of: reply, labels }: { of: object; labels?: Labels }): JSX.Element {
  const { warnings = [] } = reply as { warnings?: string[] };
  return (
    <>
      {warnings.map((warning) => (
        <p key={warning} class="warning" role="status">
          {reworded(warning, labels)}
        </p>
      ))}
    </>
  );
}

/** Says that the numbers beside it are not final. */
export function Unfinished({ children }: { children?: string | false }): JSX.Element | null {
  return children ? <p class="badge">{children}</p> : null;
}
