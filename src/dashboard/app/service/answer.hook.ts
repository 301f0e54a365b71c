import { createContext } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { CallOptions } from '../../../client';
import { useStore } from '../store';
import { heartbeat, refresh, revision } from './api';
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
 * Holds what a screen is set to, as plain data. When that changes, every question inside is asked again, even one
 * that is the same as before. So numbers that stand together are from one moment.
 */
export const Screen = createContext<unknown>(undefined);

/**
 * The answer to exactly this question, which is plain data: never an earlier one's, nor one from before a
 * refresh. If the service was away, the whole page is asked again as soon as it is back.
 */
export function useAnswer<const Question, Reply>(
  question: Question,
  ask: (question: Question, options: CallOptions) => Promise<Reply>,
): Answer<Reply> {
  const asked = JSON.stringify([question, useContext(Screen)]);
  const key = `${useStore(revision)} ${asked}`;
  const [latest, setLatest] = useState<{ key: string; answer: Answer<Reply> }>();
  const retries = useRef(0);

  async function load(signal: AbortSignal): Promise<void> {
    const answer: Answer<Reply> = await ask(question, { signal }).then(
      (reply) => ({ reply }),
      (error: unknown) => (signal.aborted ? LOADING : { failure: explain(error) }),
    );
    if (signal.aborted) return;
    setLatest({ key, answer });
    retries.current = answer.failure?.kind === 'away' ? retries.current + 1 : 0;
    if (retries.current === 0 || retries.current > MAX_RETRIES) return;
    await heartbeat.next().then(() => signal.aborted || refresh());
  }

  useLayoutEffect(() => {
    retries.current = 0;
  }, [asked]);

  useLayoutEffect(() => {
    const controller = new AbortController();
    setLatest(undefined);
    void load(controller.signal);
    return () => controller.abort();
  }, [key]);

  return latest?.key === key ? latest.answer : LOADING;
}
