import { DateTime } from 'luxon';

const dateOf = (day) => DateTime.fromISO(day, { zone: 'utc' });
export const shift = (day, days) => dateOf(day).plus({ days }).toISODate();

export function daysBetween(from, to) {
  const days = [];
  for (let time = Date.parse(from); time <= Date.parse(to); time += 86_400_000) {
    days.push(new Date(time).toISOString().slice(0, 10));
  }
  return days;
}

const where = (users, test) => new Set([...users].filter(test));

/** Every answer of the service, computed user by user on plain Sets. It shares no code with the service. */
export class Model {
  /** Event, then user, to that user's days. */
  private records = new Map();

  constructor(public today) {}

  record(userIds, day, event = 'view') {
    if (!this.records.has(event)) this.records.set(event, new Map());
    const users = this.records.get(event);
    for (const id of userIds) users.set(id, (users.get(id) ?? new Set()).add(day));
  }

  remove(isRemoved) {
    for (const [event, users] of this.records) {
      for (const [id, days] of users) {
        users.set(
          id,
          where(days, (day) => !isRemoved({ event, id, day })),
        );
        if (users.get(id).size === 0) users.delete(id);
      }
      if (users.size === 0) this.records.delete(event);
    }
  }

  daysOf(id, event = 'view') {
    return [...(this.records.get(event)?.get(id) ?? [])].sort();
  }

  events() {
    return [...this.records.keys()].sort().map((name) => {
      const days = [...this.records.get(name).values()].flatMap((own) => [...own]).sort();
      return { name, firstDay: days[0], lastDay: days.at(-1) };
    });
  }

  select({ event = 'view', to = this.today, from = to, match = 'any', minDays }) {
    const needed = minDays ?? (match === 'all' ? daysBetween(from, to).length : 1);
    const users = this.records.get(event) ?? new Map();
    return where(users.keys(), (id) => {
      const days = [...users.get(id)];
      if (match === 'first' && days.some((day) => day < from)) return false;
      return match === 'ever' || days.filter((day) => day >= from && day <= to).length >= needed;
    });
  }

  segment(segment) {
    const operands = segment.and ?? segment.or ?? segment.xor ?? (segment.not && [segment.not]);
    if (!operands) return this.select(segment);
    const parts = operands.map((operand) => this.segment(operand));
    const everyone = [...this.records.values()].flatMap((users) => [...users.keys()]);
    return where(everyone, (id) => {
      const times = parts.filter((part) => part.has(id)).length;
      if (segment.and) return times === parts.length;
      if (segment.or) return times > 0;
      return times === (segment.xor ? 1 : 0);
    });
  }

  rollup(name) {
    const [days, match] = name === 'week_logined' ? [7, 'all'] : [30, 'any'];
    return this.select({ from: shift(this.today, -days), to: shift(this.today, -1), match });
  }

  profile(userId, { event, from, to }) {
    const days = this.daysOf(userId, event);
    const runs = [];
    for (const day of days) {
      if (runs.at(-1)?.at(-1) === shift(day, -1)) runs.at(-1).push(day);
      else runs.push([day]);
    }
    const current = runs.find((run) => run.includes(this.today) || run.includes(shift(this.today, -1)));
    return {
      userId,
      days: days.filter((day) => day >= from && day <= to),
      firstSeen: days[0] ?? null,
      lastSeen: days.at(-1) ?? null,
      currentStreak: current?.filter((day) => day <= this.today).length ?? 0,
      longestStreak: Math.max(0, ...runs.map((run) => run.length)),
      traits: {},
    };
  }

  active({ event, window = 1, ...range }) {
    const { periods, ...bounds } = this.timeline(range);
    const points = periods.map(({ start, end, partial }) => {
      const from = shift(start, 1 - window);
      return { start: from, end, partial, count: this.select({ event, from, to: end }).size };
    });
    return { ...bounds, points };
  }

  lifecycle({ event, ...range }) {
    const { periods, ...bounds } = this.timeline(range);
    const points = periods.map(({ start, end, partial }) => {
      const previousStart = dateOf(start).minus({ [range.period ?? 'day']: 1 });
      const previous = this.select({ event, from: previousStart.toISODate(), to: shift(start, -1) });
      const current = this.select({ event, from: start, to: end });
      const point = { start, end, partial, new: 0, returning: 0, resurrected: 0 };
      for (const id of current) {
        if (this.daysOf(id, event)[0] >= start) point.new++;
        else point[previous.has(id) ? 'returning' : 'resurrected']++;
      }
      return { ...point, dormant: where(previous, (id) => !current.has(id)).size };
    });
    return { ...bounds, points };
  }

  retention({ event, returnEvent = event, cohort = 'new', mode = 'on', ...range }) {
    const { periods, ...bounds } = this.timeline(range);
    const returned = periods.map(({ start, end }) =>
      this.select({ event: returnEvent, from: start, to: mode === 'on' ? end : bounds.to }),
    );
    const cohorts = periods.map(({ start, end }, index) => {
      const members = this.select({ event, from: start, to: end, match: cohort === 'new' ? 'first' : 'any' });
      const retained = periods.slice(index).map(({ partial }, k) => ({
        count: where(members, (id) => returned[index + k].has(id)).size,
        partial,
      }));
      return { start, end, size: members.size, retained };
    });
    const overall = periods.map((_, k) => {
      let [counts, sizes] = [0, 0];
      for (const { size, retained } of cohorts) {
        if (retained[k] && !retained[k].partial) [counts, sizes] = [counts + retained[k].count, sizes + size];
      }
      return sizes === 0 ? null : counts / sizes;
    });
    return { ...bounds, cohorts, overall };
  }

  stickiness({ event, from, to }) {
    const buckets = daysBetween(from, to).map((_, index) => ({ days: index + 1, count: 0 }));
    for (const id of this.select({ event, from, to })) {
      buckets[this.daysOf(id, event).filter((day) => day >= from && day <= to).length - 1].count++;
    }
    return { from, to, buckets };
  }

  private timeline({ from, to, period = 'day' }) {
    const [first, last] = [dateOf(from).startOf(period), dateOf(to).endOf(period)];
    const periods = [];
    for (let at = first; at <= last && at.toISODate() <= this.today; at = at.plus({ [period]: 1 })) {
      const end = at.endOf(period).toISODate();
      periods.push({ start: at.toISODate(), end, partial: end >= this.today });
    }
    return { from: first.toISODate(), to: last.toISODate(), periods };
  }
}
