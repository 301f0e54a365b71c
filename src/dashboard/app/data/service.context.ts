import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { CallOptions, Schemas } from '../../../client';
import { useAnswer } from './answer.hook';
import { api, refresh } from './api';

export type Service = Schemas['Info'] & Schemas['EventList'];

/** Milliseconds between looks for a new day or event; sooner while the first login is awaited. */
const POLL = { usual: 60_000, empty: 2_000 };

export const ServiceContext = createContext<Service | undefined>(undefined);

export const useService = (): Service => useContext(ServiceContext)!;

async function describeService(_: number, options: CallOptions): Promise<Service> {
  const [info, { events }] = await Promise.all([api.getInfo({}, options), api.listEvents({}, options)]);
  return { ...info, events };
}

/** Keeps up with the service's day and events. A failed look leaves what was known in place. */
export function useServiceWatch(): { service?: Service; failure?: string } {
  const [round, setRound] = useState(0);
  const [service, setService] = useState<Service>();
  const { latest, failure, isLoading } = useAnswer(round, describeService);

  useEffect(() => {
    if (!latest) return;
    // After midnight, "today" and "-29d" mean other days.
    if (service && service.today !== latest.reply.today) refresh();
    setService(latest.reply);
  }, [latest]);

  const delay = service?.events.length === 0 ? POLL.empty : POLL.usual;
  useEffect(() => {
    if (isLoading) return;
    const timer = setTimeout(() => setRound(round + 1), delay);
    return () => clearTimeout(timer);
  }, [round, isLoading, delay]);

  return { service, failure };
}
