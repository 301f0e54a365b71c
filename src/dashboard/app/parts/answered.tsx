import type { ComponentChildren, JSX } from 'preact';
import type { Answer } from '../data/answer.hook';
import { refresh } from '../data/api';

interface Props<Question, Reply> {
  answer: Answer<Question, Reply>;
  children: (reply: Reply, question: Question) => ComponentChildren;
}

/** Loading, failure or the reply. An earlier reply stays, dimmed, until the next one is there. */
export function Answered<Question, Reply>({ answer, children }: Props<Question, Reply>): JSX.Element {
  const { latest, failure, isLoading } = answer;
  if (failure !== undefined) return <Failure message={failure} />;
  if (!latest) return <Loading />;
  return (
    <div class="answer" aria-busy={isLoading}>
      {children(latest.reply, latest.question)}
    </div>
  );
}

export function Loading(): JSX.Element {
  return (
    <div class="loading" role="status" aria-busy="true">
      Loading…
    </div>
  );
}

export function Failure({ message, action }: { message: string; action?: JSX.Element }): JSX.Element {
  return (
    <div class="failure" role="alert">
      <p>{message}</p>
      {action ?? <button onClick={refresh}>Try again</button>}
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}
