import { ApiError, type Segment } from '../../../../client';
import { readAddress } from '../../address/parameters';
import { leavesIn, mapLeaves } from '../../segments/segment-tree';
import { define } from '../../segments/segment-words';
import { api } from '../../service/api';
import { explain } from '../../service/failure';
import type { SavedSegment, Service } from '../../service/service-context';
import type { Fields } from './draft.hook';

/** A save, and the saved segments as they were read just before it. Each write expects that version. */
export interface Plan {
  segment: Segment;
  fields: Fields;
  /** The saved segment that is changed or renamed. A new one and a copy have none. */
  opened?: string;
  all: SavedSegment[];
}

export const isOutdated = (error: unknown): boolean => error instanceof ApiError && error.status === 412;

const find = ({ all }: Plan, name?: string): SavedSegment | undefined => all.find((one) => one.name === name);

const renamedIn = (plan: Plan): SavedSegment | undefined =>
  plan.opened === plan.fields.name ? undefined : find(plan, plan.opened);

const refersTo = (name: string | undefined, segment: Segment): boolean =>
  leavesIn(segment).some((leaf) => 'saved' in leaf && leaf.saved === name);

const referrersIn = ({ all, opened, fields }: Plan): SavedSegment[] =>
  all.filter(({ name, segment }) => name !== fields.name && refersTo(opened, segment));

const withNewName = ({ opened, fields }: Plan, segment: Segment): Segment =>
  mapLeaves(segment, (leaf) => ('saved' in leaf && leaf.saved === opened ? { saved: fields.name } : leaf));

/** What to ask before a plan is carried out, and the word that agrees to it. Most plans need no question. */
export function questionOn(plan: Plan, service: Service): { text: string; verb: string } | undefined {
  const { opened, fields } = plan;
  const [before, renamed] = [find(plan, opened), renamedIn(plan)];
  const other = opened === fields.name ? undefined : find(plan, fields.name);
  const isChanged = before && before.version !== fields.version;
  const referrers = renamed ? referrersIn(plan).map(({ name }) => `“${name}”`) : [];
  const wordsOf = ({ segment, description }: SavedSegment): string =>
    `users who ${define(segment, service)}${description ? `, described as “${description}”` : ''}`;
  const text = [
    isChanged && `“${before.name}” has been changed since you opened it. It is now ${wordsOf(before)}.`,
    other && `There is already a segment “${other.name}”: ${wordsOf(other)}.`,
    opened === fields.name && !before && `“${opened}” has been deleted or renamed.`,
    renamed?.rollup && `The key ${renamed.rollup.key} will be deleted.`,
    referrers.length > 0 && `${referrers.join(', ')} will use the new name.`,
    renamed && `Pins will follow, but links and programs that name “${renamed.name}” will no longer find it.`,
  ]
    .filter(Boolean)
    .join(' ');
  if (!text) return undefined;
  if (isChanged || other) return { text, verb: 'Replace it' };
  return { text, verb: renamed ? 'Rename it' : 'Save it anew' };
}

export function store(plan: Plan): Promise<SavedSegment> {
  const { name, description, rollup } = plan.fields;
  const ifVersion = find(plan, name)?.version ?? null;
  return api.saveSegment({
    name,
    segment: plan.segment,
    description: description || undefined,
    rollup,
    ifVersion,
  });
}

/**
 * Finishes a rename, once the new name is stored. The old one goes last, so a failure loses nothing and breaks
 * no segment or pin. Gives what is left to do after one.
 */
export async function dropOldName(plan: Plan): Promise<string | undefined> {
  const [old, { name: newName }] = [renamedIn(plan), plan.fields];
  if (!old) return undefined;
  try {
    await renameInSegments(plan);
    await renameInPins(plan);
    await api.deleteSavedSegment({ name: old.name, ifVersion: old.version });
    return undefined;
  } catch (error) {
    const cause = isOutdated(error)
      ? 'Somebody changed it, or a segment that uses it, meanwhile.'
      : explain(error).message;
    return `It is saved as “${newName}”, but “${old.name}” is still there too. ${cause} You can delete it in the list below.`;
  }
}

async function renameInSegments(plan: Plan): Promise<void> {
  for (const { name, segment, description, rollup, version } of referrersIn(plan)) {
    const changes = { segment: withNewName(plan, segment), ifVersion: version };
    await api.saveSegment({ name, description, rollup: rollup !== null, ...changes });
  }
}

async function renameInPins(plan: Plan): Promise<void> {
  for (const { id, query } of (await api.listPins()).pins) {
    const { filter } = readAddress(query).address;
    if (!filter || !refersTo(plan.opened, filter)) continue;
    const parameters = new URLSearchParams(query);
    parameters.set('filter', JSON.stringify(withNewName(plan, filter)));
    await api.updatePin({ id, query: parameters.toString() });
  }
}
