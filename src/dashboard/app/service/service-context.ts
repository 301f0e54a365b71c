import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Reply, Schemas } from '../../../client';

export type SavedSegment = Reply<'listSavedSegments'>['segments'][number];

/** What every view needs to know of the service and its data. */
export type Service = Schemas['Info'] & {
  events: Schemas['EventSummary'][];
  traits: string[];
  properties: Schemas['PropertySummary'][];
  savedSegments: SavedSegment[];
};

export const ServiceContext = createContext<Service | undefined>(undefined);

export const useService = (): Service => useContext(ServiceContext)!;

/** The event that a view opens on: the default one or, if that has no data, the one last recorded. */
export function usualEvent({ defaultEvent, events }: Service): string {
  if (events.some(({ name }) => name === defaultEvent)) return defaultEvent;
  return events.toSorted((a, b) => b.lastDay.localeCompare(a.lastDay))[0]?.name ?? defaultEvent;
}
