import type { Segment } from '../../../client';
import { type Range, readRange } from '../text/days';
import { counted, formatSpan } from '../text/format';
import { nameOfDay, nameOfRange } from '../text/ranges';
import { named } from '../text/wording';
import {
  type AfterLeaf,
  BOUNDS,
  boundsOf,
  DEFAULT_FUNNEL_DAYS,
  delayOf,
  type FunnelLeaf,
  type Leaf,
  type Node,
  nodeOf,
  type Selection,
  type TraitLeaf,
} from './segment-tree';

interface Context {
  today: string;
  defaultEvent: string;
  /** Whether a moving range is named as such, and not by the days that it has today. */
  isLasting?: boolean;
}

const MATCHES = { any: '', all: ' on every day', first: ' for the first time', ever: ' ever' };
const JOINTS = { and: ' and ', or: ' or ', xor: ' or else ' };

/** A segment in words that follow "users who". */
export const describe = (segment: Segment, context: Context): string => nodeWords(nodeOf(segment), context);

/** The same for a segment that is kept, so it tells a moving range from a fixed one. */
export const define = (segment: Segment, context: Context): string =>
  describe(segment, { ...context, isLasting: true });

function nodeWords(node: Node, context: Context, isNested = false): string {
  if ('leaf' in node) return leafWords(node.leaf, node.isNegated, context);
  const words = node.parts.map((part) => nodeWords(part, context, true)).join(JOINTS[node.operator]);
  if (node.isNegated) return `do not match (${words})`;
  return isNested && node.parts.length > 1 ? `(${words})` : words;
}

function leafWords(leaf: Leaf, isNegated: boolean, context: Context): string {
  const { defaultEvent } = context;
  if ('saved' in leaf) return `${isNegated ? 'are not' : 'are'} in “${leaf.saved}”`;
  if ('trait' in leaf) return `${isNegated ? 'do not have' : 'have'} ${traitWords(leaf)}`;
  if ('online' in leaf)
    return `${isNegated ? 'were not' : 'were'} online in the last ${counted(leaf.online, 'minute')}`;
  if ('hour' in leaf) return `${isNegated ? 'were not' : 'were'} seen in the hour from ${leaf.hour}`;
  if ('funnel' in leaf) {
    const { funnel, within = DEFAULT_FUNNEL_DAYS } = leaf;
    const events = funnel.map((step, index) => named(step) + (index === 0 ? whereWords(leaf) : ''));
    const steps = `${events.join(' → ')} within ${counted(within, 'day')}${attemptWords(leaf)}`;
    return `${isNegated ? 'did not complete' : 'completed'} ${steps}${rangeWords(leaf, context)}`;
  }
  const did = isNegated ? 'did not do' : 'did';
  if ('after' in leaf) return `${did} ${afterWords(leaf, context)}`;
  const event = named(leaf.event ?? defaultEvent) + whereWords(leaf);
  return `${did} ${event}${frequencyWords(leaf)}${rangeWords(leaf, context)}`;
}

const attemptWords = ({ attempts }: FunnelLeaf): string => (attempts === 'any' ? ' in any attempt' : '');

function afterWords(leaf: AfterLeaf, context: Context): string {
  const { after, did = context.defaultEvent, period = 'day', until } = leaf;
  const [least, most = 0] = delayOf(leaf);
  const unit = period === 'day' ? period : `calendar ${period}`;
  const delay = `${least === most ? '' : `${least} to `}${counted(most, unit)}`;
  const end = until === undefined ? '' : `, up to ${nameOfDay(until, context.today)}`;
  return `${named(did)} ${delay} after they ${leafWords(after, false, context)}${end}`;
}

const valueWords = (values: readonly (string | number | boolean)[]): string =>
  values.map((value) => `“${String(value)}”`).join(' or ');

function whereWords({ where = {} }: Pick<Selection, 'where'>): string {
  return Object.entries(where)
    .map(([name, values]) => ` with ${name} ${valueWords(values)}`)
    .join('');
}

function traitWords(leaf: TraitLeaf): string {
  const values = leaf.in && valueWords(leaf.in);
  const bounds = boundsOf(leaf)
    .map((bound) => `${BOUNDS[bound]} ${leaf[bound]!}`)
    .join(' and ');
  if (!bounds) return values ? `${leaf.trait} ${values}` : `any ${leaf.trait}`;
  return values ? `${leaf.trait} ${values}, if that is ${bounds}` : `${leaf.trait} of ${bounds}`;
}

function frequencyWords({
  match = 'any',
  minDays,
  within,
  minStreak,
  minPeriods,
  period = 'day',
}: Selection): string {
  if (minPeriods !== undefined) return ` in at least ${counted(minPeriods, period)}`;
  if (minStreak !== undefined) return ` on ${counted(minStreak, 'day')} in a row`;
  if (minDays === undefined) return MATCHES[match];
  return ` on at least ${counted(minDays, 'day')}${within === undefined ? '' : ` out of ${within} in a row`}`;
}

function rangeWords(range: Range, { today, isLasting }: Context): string {
  const span = readRange(range, today);
  if (!span.from || !span.to) return '';
  return ` (${isLasting ? nameOfRange(range, today) : formatSpan(span)})`;
}
