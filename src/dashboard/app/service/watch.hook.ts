import { useLayoutEffect, useState } from 'preact/hooks';
import type { CallOptions } from '../../../client';
import { useAnswer } from './answer.hook';
import { api, heartbeat, lock, refresh } from './api';
import type { Failure } from './failure';
import type { Service } from './service-context';

/** The pause between two looks. It is short while the service, or its first visit, is awaited. */
const PAUSE_MS = { usual: 15_000, waiting: 2_000 };

/** With the usual pause, a service that hangs is noticed within 25 seconds. */
const PATIENCE_MS = 10_000;

export interface Watch {
  /** What was last known. It outlasts a failed look. */
  service?: Service;
  /** Why the last look failed. */
  failure?: Failure;
}

async function look(_round: number, { signal }: CallOptions): Promise<Service> {
  const options = { signal, timeoutMs: PATIENCE_MS };
  const [info, { events }, { traits }, { properties }, { segments }] = await Promise.all([
    api.getInfo({}, options),
    api.listEvents({}, options),
    api.listTraits({}, options),
    api.listProperties({}, options),
    api.listSavedSegments({}, options),
  ]);
  return { ...info, events, traits: traits.map(({ name }) => name), properties, savedSegments: segments };
}

/** Keeps up with the service: whether it answers, its day, and the names in its data. */
export function useWatch(): Watch {
  const [round, setRound] = useState(0);
  const [watch, setWatch] = useState<Watch>({});
  const { reply, failure } = useAnswer(round, look);

  useLayoutEffect(() => {
    if (!reply && !failure) return;
    if (failure?.kind === 'forbidden') lock.set('cannotRead');
    if (reply) heartbeat.set(heartbeat.value + 1);
    // Data may have changed during an outage, and after midnight "today" and "-29d" mean other days.
    if (reply && watch.service && (watch.failure || reply.today !== watch.service.today)) refresh();

    const seen = { service: reply ?? watch.service, failure };
    // An equal value would only redraw the whole page.
    if (JSON.stringify(seen) !== JSON.stringify(watch)) setWatch(seen);

    const timer = setTimeout(() => setRound(round + 1), PAUSE_MS[reply?.events.length ? 'usual' : 'waiting']);
    return () => clearTimeout(timer);
  }, [reply, failure]);

  return watch;
}
