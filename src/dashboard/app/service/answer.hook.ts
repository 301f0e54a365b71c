import { useLayoutEffect, useState } from 'preact/hooks';
import type { CallOptions } from '../../../client';
import { useStore } from '../store';
import { heartbeat, revision } from './api';
import { explain, type Failure } from './failure';

/** It has neither while it is loading. */
export interface Answer<Reply> {
  reply?: Reply;
  failure?: Failure;
}

const LOADING = {};

/** So that a question which is too large for a healthy service is not asked for ever. */
const MAX_RETRIES = 3;

/**
 * The answer to exactly this question, which is plain data: never an earlier one's, nor one from before a
 * refresh. If the service was away, the question is asked again as soon as it is back.
 */
export function useAnswer<const Question, Reply>(
  question: Question,
  ask: (question: Question, options: CallOptions) => Promise<Reply>,
): Answer<Reply> {
  const key = JSON.stringify([question, useStore(revision)]);
  const [latest, setLatest] = useState<{ key: string; answer: Answer<Reply> }>();

  async function keepAsking(signal: AbortSignal): Promise<void> {
    for (let retries = 0; retries <= MAX_RETRIES; retries++) {
      const answer: Answer<Reply> = await ask(question, { signal }).then(
        (reply) => ({ reply }),
        (error: unknown) => (signal.aborted ? LOADING : { failure: explain(error) }),
      );
      if (signal.aborted) return;
      setLatest({ key, answer });
      if (answer.failure?.kind !== 'away') return;
      await heartbeat.next();
    }
  }

  useLayoutEffect(() => {
    const controller = new AbortController();
    setLatest(undefined);
    void keepAsking(controller.signal);
    return () => controller.abort();
  }, [key]);

  return latest?.key === key ? latest.answer : LOADING;
}
