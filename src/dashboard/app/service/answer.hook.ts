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

/** How often in a row each question has found the service away. It outlasts the component, which a refresh may remove. */
const misses = new Map<string, number>();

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

  async function load(signal: AbortSignal): Promise<void> {
    const answer: Answer<Reply> = await ask(question, { signal }).then(
      (reply) => ({ reply }),
      (error: unknown) => (signal.aborted ? LOADING : { failure: explain(error) }),
    );
    if (signal.aborted) return;
    setLatest({ key, answer });
    if (answer.failure?.kind !== 'away') return void misses.delete(asked);
    const missed = (misses.get(asked) ?? 0) + 1;
    misses.set(asked, missed);
    if (missed <= MAX_RETRIES) await heartbeat.next().then(() => signal.aborted || refresh());
  }

  useLayoutEffect(() => {
    const controller = new AbortController();
    setLatest(undefined);
    void load(controller.signal);
    return () => controller.abort();
  }, [key]);

  return latest?.key === key ? latest.answer : LOADING;
}

/** The answer or, while it is loading, the last one about the same subject, so that what shows it does not blink. */
export function useLastAnswer<Reply>(answer: Answer<Reply>, subject?: unknown): Answer<Reply> {
  const key = JSON.stringify([subject, useStore(revision)]);
  const last = useRef({ key, answer });
  if (answer !== LOADING || key !== last.current.key) last.current = { key, answer };
  return last.current.answer;
}
