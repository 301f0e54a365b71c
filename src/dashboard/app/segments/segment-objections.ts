import {
  countObjection,
  daysObjection,
  LIMITS,
  minutesObjection,
  type Objection,
  rangeObjection,
  type RangeRules,
  stepsObjection,
} from '../controls/objections';
import type { Service } from '../service/service-context';
import { capitalized } from '../text/format';
import { BOUNDS, boundsOf, delayOf, type Group, type Leaf, type Node } from './segment-tree';

/** The first objection anywhere in a segment. */
export function segmentObjection(node: Node, service: Service): Objection | undefined {
  if ('leaf' in node) return leafObjection(node.leaf, service);
  return groupObjection(node) ?? node.parts.map((part) => segmentObjection(part, service)).find(Boolean);
}

export function groupObjection({ operator, parts }: Group): Objection | undefined {
  if (operator !== 'xor' || parts.length === 2) return undefined;
  const text = `“Just one of these” compares two conditions, and here are ${parts.length}. Keep two, or choose another rule.`;
  return { field: 'Operator', text };
}

export function leafObjection(leaf: Leaf, service: Service): Objection | undefined {
  if ('hour' in leaf) return undefined;
  if ('after' in leaf) {
    const [[least = 0, most = 0], unit] = [delayOf(leaf), `${leaf.period ?? 'day'}s`];
    return (
      countObjection('Soonest', least, unit, 0, LIMITS.daysAfter) ??
      countObjection('Latest', most, unit, least, LIMITS.daysAfter) ??
      rangeObjection(leaf.after, rangeRulesOf(leaf, service))
    );
  }
  if ('trait' in leaf) {
    const empty = boundsOf(leaf).find((bound) => !Number.isFinite(leaf[bound]));
    return empty && { field: capitalized(BOUNDS[empty]), text: 'Enter a number to compare with.' };
  }
  if ('online' in leaf) return minutesObjection(leaf.online);
  if ('saved' in leaf) {
    if (service.savedSegments.some(({ name }) => name === leaf.saved)) return undefined;
    return { field: 'Saved segment', text: 'No segment is saved under this name. Choose another.' };
  }
  const days = rangeObjection(leaf, rangeRulesOf(leaf, service));
  if ('funnel' in leaf) return stepsObjection(leaf.funnel) ?? daysObjection('Within', leaf.within) ?? days;
  if (leaf.match === 'ever') return undefined;
  return (
    daysObjection('Days', leaf.minStreak ?? leaf.minDays ?? leaf.minPeriods) ??
    daysObjection('Within', leaf.within, leaf.minDays) ??
    days
  );
}

export const rangeRulesOf = (leaf: Leaf, { today, firstKeptDay }: Service): RangeRules => ({
  today,
  earliest: firstKeptDay,
  mostDays: mostDaysOf(leaf),
});

function mostDaysOf(leaf: Leaf): number {
  if ('minStreak' in leaf || ('minDays' in leaf && 'within' in leaf)) return LIMITS.streakRangeDays;
  return 'minDays' in leaf ? LIMITS.countedDays : LIMITS.rangeDays;
}
