import { type Day, lengthOf } from '../../../calendar/day';
import { resolveRange } from '../../../calendar/range';
import { LIMITS } from '../../../config/limits';
import { grouped, InputError, quoted } from '../../../errors';
import { and, type Where } from '../../../sets/user-set';
import { flatMapInTurns } from '../../../turns';
import { daysAfter, usersAfter } from '../../segments/after';
import type { Defaults } from '../../segments/selection';
import { type Signal, SIGNAL_DAYS, type SignalsHead, type SignalsLists, type SignalsQuery } from './goal.dto';
import type { Report } from '../report';
import { differenceOf, rateOf, type Sample } from './statistics';
import { lastFinishedDay, outcomeOf, resolveGoalDays } from './outcome';

const DEFAULT_FINISHED_DAYS = 30;

/** What the store holds, on which the defaults depend. */
export interface Stored {
  events: string[];
  firstKeptDay?: Day;
}

/** For each other event, how many first-timers reached a goal among those who did it early, and among the rest. */
export async function signalsReport(
  input: SignalsQuery,
  { today, event: defaultEvent }: Defaults,
  stored: Stored,
  where?: Where,
): Promise<Report<SignalsHead, SignalsLists>> {
  const { event = defaultEvent, goal = defaultEvent, earlyDays = SIGNAL_DAYS.earlyDays } = input;
  const days = resolveGoalDays(input, SIGNAL_DAYS);
  if (days.goalFrom < earlyDays) {
    throw new InputError(
      `goalFrom (${days.goalFrom}) must be at least earlyDays (${earlyDays}), so that the goal begins after the early days`,
    );
  }
  const range = resolveRange(input, today, (to) => {
    const from = Math.min(to, lastFinishedDay(today, days)) - DEFAULT_FINISHED_DAYS + 1;
    return Math.max(from, Math.min(to, stored.firstKeptDay ?? from));
  });
  const outcome = outcomeOf({ event, where, range, match: 'first' }, goal, days, today);
  const { finished, sets } = outcome;

  const early = { least: 0, most: earlyDays - 1 };
  const earlyRange = daysAfter(finished.range, early);
  const others = [...new Set(input.events ?? stored.events)].filter((other) => other !== event);
  const events = lengthOf(finished.range) > 0 ? others.sort() : [];
  checkDaysRead(events.length, lengthOf(earlyRange));
  const didEarly = usersAfter(finished, early);
  const doers = await flatMapInTurns(events, (other) => {
    const users = and(sets.users, didEarly(other));
    return [{ event: other, users, converted: and(sets.converted, users) }];
  });

  const warning = `The event ${quoted(event)} is the entry, and so no signal`;
  return {
    name: 'signals',
    head: { ...outcome.head, earlyDays },
    subjects: [
      ...outcome.subjects,
      ...(input.events ?? []).map((named) =>
        named === event ? { warning } : { event: named, range: earlyRange },
      ),
    ],
    audience: outcome.entrants,
    sets: [...Object.values(sets), ...doers.flatMap(({ users, converted }) => [users, converted])],
    listsOf: (countOf) => {
      const all = outcome.countsOf(countOf);
      const signals = doers
        .map(({ event, users, converted }) => ({
          event,
          users: countOf(users),
          converted: countOf(converted),
        }))
        .filter(({ users }) => users > 0 && users < all.users)
        .map(({ event, ...did }) => signalOf(event, did, all))
        .sort((a, b) => b.interval[0]! - a.interval[0]!);
      return { ...all, signals };
    },
    columns: [
      ...[
        'event',
        'withUsers',
        'withConverted',
        'withRate',
        'withoutUsers',
        'withoutConverted',
        'withoutRate',
      ],
      ...['difference', 'differenceLow', 'differenceHigh'],
    ],
    rowsOf: ({ signals }) => signals.map(rowOf),
  };
}

function checkDaysRead(events: number, days: number): void {
  if (events * days <= LIMITS.signalDays) return;
  throw new InputError(
    `from, to and earlyDays give ${grouped(days)} days for each of ${grouped(events)} events; the limit is ` +
      `${grouped(LIMITS.signalDays)} in all. Shorten the range, or name up to ${grouped(Math.floor(LIMITS.signalDays / days))} in events`,
  );
}

function signalOf(event: string, did: Sample, all: Sample): Signal {
  const rest = { users: all.users - did.users, converted: all.converted - did.converted };
  return {
    event,
    with: { ...did, rate: rateOf(did) },
    without: { ...rest, rate: rateOf(rest) },
    ...differenceOf(did, rest),
  };
}

function rowOf({
  event,
  with: did,
  without,
  difference,
  interval: [differenceLow, differenceHigh],
}: Signal): object {
  return {
    event,
    withUsers: did.users,
    withConverted: did.converted,
    withRate: did.rate,
    withoutUsers: without.users,
    withoutConverted: without.converted,
    withoutRate: without.rate,
    difference,
    differenceLow,
    differenceHigh,
  };
}
