import { dateOf, daysBetween, endOf, inDays, ModelUsers, shift, startOf, those } from './model-users';

export { daysBetween, shift };

export const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

const hasCount = (lists) =>
  /"(count|size|new|returning|resurrected|dormant)":[1-9]/.test(JSON.stringify(lists));

/** Every answer of the service, computed user by user on plain Sets. It shares no code with the service. */
export class Model extends ModelUsers {
  events() {
    return [...this.records.keys()].sort().map((name) => {
      const days = [...this.records.get(name).values()].flatMap((own) => [...own]).sort();
      return { name, firstDay: days[0], lastDay: days.at(-1) };
    });
  }

  properties() {
    const names = [...new Set(this.facts.map(({ name }) => name))].sort();
    return names.map((name) => ({ name, values: this.valuesOf(name) }));
  }

  rollup(name) {
    const [days, match] = name === 'week_logined' ? [7, 'all'] : [30, 'any'];
    return this.select({ from: shift(this.today, -days), to: shift(this.today, -1), match });
  }

  profile(userId, query) {
    const { from, to, ...rules } = inDays(query);
    const days = this.daysOf(userId, rules.event);
    const today = this.todayIn(rules.timeZone);
    const lengths = this.streakLengths(userId, rules, days[0] ?? today, days.at(-1) ?? today);
    return {
      userId,
      days: days.filter((day) => day >= from && day <= to),
      firstSeen: days[0] ?? null,
      lastSeen: days.at(-1) ?? null,
      currentStreak: this.streakLengths(userId, rules, days[0] ?? today, today, today).at(-1) ?? 0,
      seenEarlier: false,
      longestStreak: Math.max(0, ...lengths),
      traits: this.traitsOf(userId),
    };
  }

  /** `order` has all users in the order of lists. */
  leaderboard({ rank = 'days', limit = 10, filter, userId, ...query }, order) {
    const today = this.todayIn(query.timeZone);
    const { to = today, from = shift(to, rank === 'days' ? -29 : -365) } = inDays(query);
    const passing = filter ? this.segment(filter) : this.everyone();
    const scoreOf = (id) => {
      const days = this.daysOf(id, query.event).filter((day) => day >= from && day <= to);
      if (!passing.has(id) || days.length === 0) return 0;
      return rank === 'days' ? days.length : this.streakLengths(id, query, days[0], to, today).at(-1);
    };
    const scored = order.map((id) => ({ userId: id, score: scoreOf(id) })).filter(({ score }) => score > 0);
    const standingOf = (score) => ({
      score,
      rank: score === 0 ? null : 1 + scored.filter((other) => other.score > score).length,
    });
    const entries = scored
      .toSorted((a, b) => b.score - a.score)
      .slice(0, limit)
      .map((entry) => ({ ...entry, ...standingOf(entry.score) }));
    return { from, to, entries, ...(userId !== undefined && { user: standingOf(scoreOf(userId)) }) };
  }

  userEvents(userId, firstKeptDay = '') {
    const own = this.only(new Set([userId]));
    /** Nothing if there are no such visits. */
    function entryOf(fields, event, where?) {
      const all = own.having(where).daysOf(userId, event);
      const days = all.filter((day) => day >= firstKeptDay);
      return all.length > 0
        ? [{ ...fields, days, ...(days.length < all.length && { seenEarlier: true }) }]
        : [];
    }
    const events = [...this.records.keys()].sort().flatMap((event) => {
      const properties = own
        .properties()
        .flatMap(({ name, values }) =>
          values.flatMap((value) => entryOf({ name, value }, event, { [name]: [value] })),
        );
      return entryOf({ name: event, ...(properties.length > 0 && { properties }) }, event);
    });
    return { userId, events, traits: this.traitsOf(userId) };
  }

  /** The model whose users are a trait's values. Each has the visits and the traits of all its present users. */
  lift(unit) {
    const [accounts, lifted] = [new Map(this.pairsOf(unit)), new Model(this.today)];
    const inAccounts = (pairs) =>
      [...pairs].flatMap(([id, own]) => (accounts.has(id) ? [[accounts.get(id), own]] : []));
    for (const [event, users] of this.records) {
      for (const [account, days] of inAccounts(users))
        for (const day of days) lifted.record([account], day, event);
    }
    lifted.facts = this.facts.flatMap((fact) =>
      accounts.has(fact.id) ? { ...fact, id: accounts.get(fact.id) } : [],
    );
    for (const [name, values] of this.traits) lifted.traits.set(name, inAccounts(values));
    for (const [name, segment] of this.saved) lifted.saved.set(name, segment);
    return lifted;
  }

  /** Every value that somebody has, with how many of the members have it: largest first, and ties by value. */
  countsOf(trait, members = this.everyone()) {
    const holders = new Map();
    for (const [id, value] of this.pairsOf(trait))
      holders.set(value, (holders.get(value) ?? new Set()).add(id));
    return [...holders.keys()]
      .sort()
      .map((value) => ({ value, count: those(holders.get(value), (id) => members.has(id)).size }))
      .sort((a, b) => b.count - a.count);
  }

  groups(segment, by) {
    return this.countsOf(by, this.segment(segment)).filter(({ count }) => count > 0);
  }

  /** The groups of a segment, then the values that only the others have, each with its count in all of those. */
  comparedGroups(segment, others, by) {
    const theirs = others.map((other) => this.groups(other, by));
    const countIn = (groups, value) => groups.find((group) => group.value === value)?.count ?? 0;
    return this.countsOf(by, this.segment(segment))
      .map(({ value, count }) => ({ value, count, compared: theirs.map((some) => countIn(some, value)) }))
      .filter(({ count, compared }) => Math.max(count, ...compared) > 0);
  }

  /** A report with `filter` is the plain report of a model that holds only those users. */
  report(name, question) {
    const { filter, by, byProperty, groups = 10, ...query } = inDays(question);
    const passing = filter ? this.segment(filter) : this.everyone();
    const filtered = this.only(passing);
    const total = filtered[name](query);
    if ((by ?? byProperty) === undefined) return total;

    const event = query.steps?.[0] ?? query.event;
    const audienceOf = (where) => filtered.select({ event, from: total.from, to: total.to, where });
    const parts = by
      ? this.partsByTrait(by, groups, audienceOf(query.where), passing)
      : this.partsByProperty(byProperty, groups, audienceOf, query.where);
    const breakdown = parts.map(({ kind, value, part = filtered, where = query.where }) => {
      const group = { kind, value, ...part[name]({ ...query, where }) };
      for (const field of ['from', 'to', 'within', 'partial']) delete group[field];
      return group;
    });
    return { ...total, breakdown: breakdown.filter(hasCount) };
  }

  /** Each group of `by` is the report of a model that holds only its users. */
  private partsByTrait(by, groups, audience, passing) {
    const shown = this.countsOf(by, audience)
      .slice(0, groups)
      .map(({ value }) => value);
    return [
      ...shown.map((value) => ['value', value, { trait: by, in: [value] }]),
      ['other', null, { and: [{ trait: by }, { not: { trait: by, in: shown } }] }],
      ['none', null, { not: { trait: by } }],
    ].map(([kind, value, segment]) => {
      const members = those(this.segment(segment), (id) => passing.has(id));
      return { kind, value, part: this.only(members) };
    });
  }

  /** Each group of `byProperty` is the report with another `where`. */
  private partsByProperty(name, groups, audienceOf, where) {
    const ranked = this.valuesOf(name)
      .filter((value) => !where || where[name].map(String).includes(value))
      .map((value) => ({ value, size: audienceOf({ [name]: [value] }).size }))
      .sort((a, b) => b.size - a.size)
      .map(({ value }) => value);
    const shown = ranked
      .slice(0, groups)
      .map((value) => ({ kind: 'value', value, where: { [name]: [value] } }));
    const other = { kind: 'other', value: null, where: { [name]: ranked.slice(groups) } };
    return ranked.length > groups ? [...shown, other] : shown;
  }

  active({ event, where, window = 1, minDays, ...range }) {
    const { periods, ...bounds } = this.timeline(range);
    const points = periods.map(({ start, end, partial }) => {
      const from = shift(start, 1 - window);
      return { start: from, end, partial, count: this.select({ event, where, from, to: end, minDays }).size };
    });
    return { ...bounds, points };
  }

  lifecycle({ event, where, ...range }) {
    const { periods, ...bounds } = this.timeline(range);
    const points = periods.map(({ start, end, partial }) => {
      const previous = this.select({ event, where, from: startOf(start, range, -1), to: shift(start, -1) });
      const current = this.select({ event, where, from: start, to: end });
      const point = { start, end, partial, new: 0, returning: 0, resurrected: 0 };
      for (const id of current) {
        if (this.having(where).daysOf(id, event)[0] >= start) point.new++;
        else point[previous.has(id) ? 'returning' : 'resurrected']++;
      }
      return { ...point, dormant: those(previous, (id) => !current.has(id)).size };
    });
    return { ...bounds, points };
  }

  retention({ event, where, returnEvent = event, cohort = 'new', mode = 'on', periods: followed, ...range }) {
    const { periods, ...bounds } = this.timeline(range);
    const cohorts = periods.map(({ start, end }) => {
      const members = this.select({
        event,
        where,
        from: start,
        to: end,
        match: cohort === 'new' ? 'first' : 'any',
      });
      const last = followed ? endOf(start, range, followed) : bounds.to;
      const retained = this.timeline({ ...range, from: start, to: last }).periods.map((later) => {
        const isBack = (day) => day >= later.start && day <= (mode === 'on' ? later.end : last);
        return {
          count: those(members, (id) => this.daysOf(id, returnEvent).some(isBack)).size,
          partial: later.partial,
        };
      });
      return { start, end, size: members.size, retained };
    });
    const overallCounts = (cohorts[0]?.retained ?? []).map((_, k) => {
      let [counts, sizes] = [0, 0];
      for (const { size, retained } of cohorts) {
        if (retained[k] && !retained[k].partial) [counts, sizes] = [counts + retained[k].count, sizes + size];
      }
      return { count: counts, size: sizes };
    });
    const overall = overallCounts.map(({ count, size }) => (size === 0 ? null : count / size));
    return { ...bounds, cohorts, overall, overallCounts };
  }

  stickiness({ event, where, ...range }) {
    const [from, to] = [startOf(range.from, range), endOf(range.to, range)];
    const starts = new Set(daysBetween(from, to).map((day) => startOf(day, range)));
    const buckets = [...starts].map((_, index) => ({ days: index + 1, count: 0 }));
    for (const id of this.select({ event, where, from, to }))
      buckets[this.having(where).periodsOf(id, { event, ...range }) - 1].count++;
    return { from, to, buckets };
  }

  funnel({ steps, where, from, to, within = 7, attempts, timing }) {
    const sizeOf = (funnel, days) => this.completed({ funnel, from, to, within: days, attempts, where }).size;
    const counts = steps.map((event, index) => ({ event, count: sizeOf(steps.slice(0, index + 1), within) }));
    const timed = timing && {
      daysToConvert: [...Array(within).keys()].map((days) => ({
        days,
        count: sizeOf(steps, days + 1) - sizeOf(steps, days),
      })),
    };
    return { from, to, within, partial: shift(to, within) > this.today, steps: counts, ...timed };
  }

  /** Each arm's counts, the control first. */
  experiment({ by, control, goalFrom = 0, goalTo = 6, ...query }) {
    const { users, converted, pending } = this.outcome({ ...query, goalFrom, goalTo });
    const arms = this.countsOf(by)
      .map(({ value }) => value)
      .sort()
      .map((value) => {
        const holders = this.segment({ trait: by, in: [value] });
        const sizeOf = (some) => those(some, (id) => holders.has(id)).size;
        return { value, users: sizeOf(users), converted: sizeOf(converted), pending: sizeOf(pending) };
      })
      .filter((arm) => arm.users + arm.pending > 0);
    if (control === undefined) return arms;
    const first = arms.find(({ value }) => value === control);
    return [
      first ?? { value: control, users: 0, converted: 0, pending: 0 },
      ...arms.filter((arm) => arm !== first),
    ];
  }

  /** Each signal's counts, in the order of their events. */
  signals({ earlyDays = 3, goal = 'view', goalFrom = 7, goalTo = 13, ...query }) {
    const { after, users, converted } = this.outcome({ ...query, match: 'first', goal, goalFrom, goalTo });
    const sampleOf = (some) => {
      const reached = those(some, (id) => converted.has(id)).size;
      return { users: some.size, converted: reached, rate: reached / some.size };
    };
    return [...this.records.keys()]
      .filter((event) => event !== query.event)
      .sort()
      .map((event) => {
        const early = this.didAfter({ after, did: event, days: [0, earlyDays - 1] });
        const [did, rest] = [true, false].map((isIn) => those(users, (id) => early.has(id) === isIn));
        return { event, with: sampleOf(did), without: sampleOf(rest) };
      })
      .filter((signal) => signal.with.users > 0 && signal.without.users > 0);
  }

  /** Who of those that entered has had all their days for the goal, and who of them reached it. */
  private outcome({ event, where, from, to, match, filter, goal, goalFrom, goalTo }) {
    const after = inDays({ event, where, from, to, match });
    const entrants = this.segment(filter ? { and: [after, filter] } : after);
    const users = those(entrants, (id) => shift(this.entryOf(id, after), goalTo) < this.today);
    const reached = this.didAfter({ after, did: goal, days: [goalFrom, goalTo] });
    return {
      after,
      users,
      converted: those(users, (id) => reached.has(id)),
      pending: those(entrants, (id) => !users.has(id)),
    };
  }

  /** The model's clock stands at noon in UTC. */
  private todayIn(timeZone = 'utc') {
    return dateOf(this.today).plus({ hours: 12 }).setZone(timeZone).toISODate();
  }

  /** A user's streak on each day of a range. No day from `unfinished` on ends it. */
  private streakLengths(userId, { event, restDays = [], restEvent }, from, to, unfinished = '9999') {
    const active = new Set(this.daysOf(userId, event));
    const rested = new Set(restEvent ? this.daysOf(userId, restEvent) : []);
    let length = 0;
    return daysBetween(from, to).map((day) => {
      if (active.has(day)) return ++length;
      const isRest = rested.has(day) || restDays.includes(WEEKDAYS[new Date(day).getUTCDay()]);
      return isRest || day >= unfinished ? length : (length = 0);
    });
  }

  private only(users) {
    const part = new Model(this.today);
    for (const [event, days] of this.records) {
      part.records.set(event, new Map([...days].filter(([id]) => users.has(id))));
    }
    part.facts = this.facts.filter(({ id }) => users.has(id));
    return part;
  }

  private timeline({ from, to, ...division }) {
    const [first, last] = [startOf(from, division), endOf(to, division)];
    const periods = [];
    for (let start = first; start <= last && start <= this.today; start = startOf(start, division, 1)) {
      const end = endOf(start, division);
      periods.push({ start, end, partial: end >= this.today });
    }
    return { from: first, to: last, periods };
  }
}
