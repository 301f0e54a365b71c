import { useState } from 'preact/hooks';
import type { Segment } from '../../../../client';
import { type Action, useAction } from '../../service/action.hook';
import { api, refresh } from '../../service/api';
import { useService } from '../../service/service-context';
import { type Draft, spelled } from './draft.hook';
import { dropOldName, isOutdated, type Plan, questionOn, store } from './saving';

export interface Save extends Omit<Action, 'run'> {
  start: (segment: Segment, isCopy: boolean) => void;
  /** What must be agreed to before the save goes on. An edit withdraws it. */
  question?: { text: string; verb: string; agree: () => void; cancel: () => void };
  /** What is left to do after a rename that failed half way. */
  leftover?: string;
}

/** Saves a draft, and asks first if that would undo somebody's work or take a name away. */
export function useSave(draft: Draft): Save {
  const [service, { run, isBusy, failure }] = [useService(), useAction()];
  const [triedOn, setTriedOn] = useState<string>();
  const [waiting, setWaiting] = useState<Plan>();
  const [leftover, setLeftover] = useState<{ name?: string; text?: string }>();
  const fields = { ...draft.fields, name: draft.fields.name.trim() };

  async function propose(wish: Omit<Plan, 'all'>): Promise<void> {
    const plan = { ...wish, all: (await api.listSavedSegments()).segments };
    if (questionOn(plan, service)) setWaiting(plan);
    else await carryOut(plan);
  }

  async function carryOut(plan: Plan): Promise<void> {
    try {
      const receipt = await store(plan);
      setLeftover({ name: plan.opened, text: await dropOldName(plan) });
      draft.adopt(receipt);
      refresh();
    } catch (error) {
      if (!isOutdated(error)) throw error;
      await propose(plan);
    }
  }

  function begin(work: () => Promise<void>): void {
    setWaiting(undefined);
    setTriedOn(draft.opened);
    run(work);
  }

  const isAsked = waiting && spelled(waiting.segment, waiting.fields) === spelled(draft.segment, fields);
  return {
    isBusy,
    failure: triedOn === draft.opened ? failure : undefined,
    leftover: service.savedSegments.some(({ name }) => name === leftover?.name) ? leftover?.text : undefined,
    start: (segment, isCopy) =>
      begin(() => propose({ segment, fields, opened: isCopy ? undefined : draft.opened })),
    question: isAsked
      ? {
          ...questionOn(waiting, service)!,
          agree: () => begin(() => carryOut(waiting)),
          cancel: () => setWaiting(undefined),
        }
      : undefined,
  };
}
