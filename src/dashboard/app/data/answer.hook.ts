import { useLayoutEffect, useState } from 'preact/hooks';
import type { CallOptions } from '../../../client';
import { explain, revision } from './api';
import { useStore } from './store';

export interface Answer<Question, Reply> {
  /** The newest reply, with the question that it answers. While loading, that is an earlier one. */
  latest?: { question: Question; reply: Reply };
  failure?: string;
  isLoading: boolean;
}

/**
 * Asks again whenever the question, which is plain data, changes. The request before is aborted, and
 * its reply dropped.
 */
export function useAnswer<const Question, Reply>(
  question: Question,
  ask: (question: Question, options: CallOptions) => Promise<Reply>,
): Answer<Question, Reply> {
  const key = JSON.stringify([question, useStore(revision)]);
  const [state, setState] = useState<Omit<Answer<Question, Reply>, 'isLoading'> & { key?: string }>({});

  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    ask(question, { signal }).then(
      (reply) => signal.aborted || setState({ key, latest: { question, reply } }),
      (error: unknown) => signal.aborted || setState({ key, failure: explain(error) }),
    );
    return () => controller.abort();
  }, [key]);

  const isLoading = state.key !== key;
  return { latest: state.latest, failure: isLoading ? undefined : state.failure, isLoading };
}
