import { DateTime } from 'luxon';

export const dateOf = (day) => DateTime.fromISO(day, { zone: 'utc' });

const DAY_MS = 86_400_000;
const dayAt = (time) => new Date(time).toISOString().slice(0, 10);
export const shift = (day, days) => dayAt(Date.parse(day) + days * DAY_MS);

export function daysBetween(from, to) {
  const days = [];
  for (let time = Date.parse(from); time <= Date.parse(to); time += DAY_MS) days.push(dayAt(time));
  return days;
}

const isMonth = (text) => /^\d{4}-\d\d$/.test(text);

/** A question whose months are written as days. */
export const inDays = (question) => ({
  ...question,
  ...(isMonth(question.from) && { from: `${question.from}-01` }),
  ...(isMonth(question.to) && { to: dateOf(question.to).endOf('month').toISODate() }),
});

const WEEKDAY_NUMBERS = { sunday: 0, monday: 1, saturday: 6 };

/** The first day of the period that holds a day, or of the one so many periods later. */
export function startOf(day, { period = 'day', weekStart = 'monday' }, later = 0) {
  const date = new Date(day);
  if (period === 'month') return dayAt(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + later));
  return shift(
    day,
    period === 'day' ? later : 7 * later - ((date.getUTCDay() + 7 - WEEKDAY_NUMBERS[weekStart]) % 7),
  );
}

export const endOf = (day, division, later = 0) => shift(startOf(day, division, later + 1), -1);

export const those = (users, test) => new Set([...users].filter(test));

/** What the model stores, and who is in a selection or a segment, computed user by user. */
export class ModelUsers {
  /** Event, then user, to that user's days. */
  protected records = new Map();
  /** Each property that a visit had, as `{ event, id, day, name, value }`. */
  protected facts = [];
  /** Trait, then user, to that user's value. An account may have several, so its model has lists of those pairs. */
  protected traits = new Map();
  /** Trait to every value that it has had. */
  protected usedValues = new Map();
  readonly saved = new Map();
  /** What `daysOf` and `having` have given since the last change. */
  private answers = new Map();

  constructor(public today) {}

  record(userIds, day, event = 'view', properties = {}) {
    this.answers.clear();
    if (!this.records.has(event)) this.records.set(event, new Map());
    const users = this.records.get(event);
    for (const id of userIds) users.set(id, (users.get(id) ?? new Set()).add(day));
    for (const [name, value] of Object.entries(properties)) {
      if (value !== null)
        this.facts.push(...userIds.map((id) => ({ event, id, day, name, value: String(value) })));
    }
  }

  remove(isRemoved) {
    this.answers.clear();
    this.facts = this.facts.filter((fact) => !isRemoved(fact));
    for (const [event, users] of this.records) {
      for (const [id, days] of users) {
        users.set(
          id,
          those(days, (day) => !isRemoved({ event, id, day })),
        );
        if (users.get(id).size === 0) users.delete(id);
      }
      if (users.size === 0) this.records.delete(event);
    }
  }

  deleteProperty(name) {
    this.answers.clear();
    this.facts = this.facts.filter((fact) => fact.name !== name);
  }

  setTraits(userIds, traits) {
    for (const [name, value] of Object.entries(traits)) {
      for (const id of userIds) {
        if (value === null) {
          this.traits.get(name)?.delete(id);
        } else {
          this.traits.set(name, (this.traits.get(name) ?? new Map()).set(id, String(value)));
          this.usedValues.set(name, (this.usedValues.get(name) ?? new Set()).add(String(value)));
        }
      }
    }
  }

  deleteTrait(name) {
    this.traits.delete(name);
    this.usedValues.delete(name);
  }

  erase(userIds) {
    this.remove(({ id }) => userIds.includes(id));
    for (const values of this.traits.values()) for (const id of userIds) values.delete(id);
  }

  /** Of those who could give a trait, the nearest to the end of the chain does, and then the first. */
  merge(merges) {
    const intos = new Map(merges.map(({ from, into }) => [from, into]));
    const chainOf = (id) => (intos.has(id) ? [id, ...chainOf(intos.get(id))] : [id]);
    for (const chain of [...intos.keys()].map(chainOf).sort((a, b) => a.length - b.length)) {
      const [from, into] = [chain[0], chain.at(-1)];
      for (const event of this.records.keys())
        for (const day of this.daysOf(from, event)) this.record([into], day, event);
      for (const fact of this.facts) if (fact.id === from) fact.id = into;
      this.setTraits([into], { ...this.traitsOf(from), ...this.traitsOf(into) });
      this.erase([from]);
    }
  }

  daysOf(id, event = 'view') {
    const key = `${event}\n${typeof id} ${id}`;
    if (!this.answers.has(key)) {
      const days = this.recordsOf(event).flatMap((users) => [...(users.get(id) ?? [])]);
      this.answers.set(key, [...new Set(days)].sort());
    }
    return this.answers.get(key);
  }

  /** The model of only those visits that had one of some values of a property. */
  having(where) {
    if (!where) return this;
    const key = JSON.stringify(where);
    if (!this.answers.has(key)) {
      const [part, [[named, values]]] = [new ModelUsers(this.today), Object.entries(where)];
      const texts = values.map(String);
      for (const { event, id, day, name, value } of this.facts)
        if (name === named && texts.includes(value)) part.record([id], day, event);
      this.answers.set(key, part);
    }
    return this.answers.get(key);
  }

  /** The values that visits have of a property, in order. */
  valuesOf(property) {
    return [...new Set(this.facts.filter(({ name }) => name === property).map(({ value }) => value))].sort();
  }

  /** How many values a trait has ever had. */
  sizeOf(trait) {
    return this.usedValues.get(trait)?.size ?? 0;
  }

  traitsOf(id) {
    const own = [...this.traits].filter(([, values]) => values.has(id));
    return Object.fromEntries(own.map(([name, values]) => [name, values.get(id)]));
  }

  select({ where, ...selection }) {
    if (where) return this.having(where).select(selection);
    const { event = 'view', to = this.today, from = to, match = 'any', minStreak, ...rule } = selection;
    const { minDays = minStreak, within = minStreak, minPeriods } = rule;
    const needed = minDays ?? (match === 'all' ? daysBetween(from, to).length : 1);
    const candidates = this.recordsOf(event).flatMap((users) => [...users.keys()]);
    return those(new Set(candidates), (id) => {
      const all = this.daysOf(id, event);
      if (match === 'ever') return true;
      if (match === 'first' && all.some((day) => day < from)) return false;
      if (minPeriods) return this.periodsOf(id, { ...selection, from, to }) >= minPeriods;
      const days = all.filter((day) => day >= from && day <= to);
      if (within === undefined) return days.length >= needed;
      return days.some((day, index) => days[index + needed - 1] < shift(day, within));
    });
  }

  /** In how many of the whole periods of a range a user was active. */
  periodsOf(id, { event, from, to, ...division }) {
    const [first, last] = [startOf(from, division), endOf(to, division)];
    const days = this.daysOf(id, event).filter((day) => day >= first && day <= last);
    return new Set(days.map((day) => startOf(day, division))).size;
  }

  /** The users who completed all the steps. Each takes the earliest day that the step before allows. */
  completed({ funnel, from, to = this.today, within = 7, attempts, where }) {
    const [first, ...later] = funnel;
    return those(this.select({ event: first, from, to, where }), (id) => {
      const starts = this.having(where)
        .daysOf(id, first)
        .filter((day) => day >= from && day <= to);
      return starts.slice(0, attempts === 'any' ? undefined : 1).some((start) => {
        let reached = start;
        for (const [index, event] of later.entries()) {
          const isRepeat = funnel.slice(0, index + 1).includes(event);
          reached &&= this.daysOf(id, event).find((day) => (isRepeat ? day > reached : day >= reached));
        }
        return reached !== undefined && reached < shift(start, within);
      });
    });
  }

  /** A user's day 0. */
  entryOf(id, { event, from, where }) {
    return this.having(where)
      .daysOf(id, event)
      .find((day) => day >= from);
  }

  didAfter({ after, did, days, periods = days, until = '9999', ...division }) {
    const entry = inDays(after);
    return those(this.select(entry), (id) => {
      const entered = this.entryOf(id, entry);
      const [first, last] = [startOf(entered, division, periods[0]), endOf(entered, division, periods[1])];
      return this.daysOf(id, did).some((day) => day >= first && day <= last && day <= until);
    });
  }

  segment(segment) {
    if (segment.saved) return this.segment(this.saved.get(segment.saved));
    if (segment.funnel) return this.completed(inDays(segment));
    if (segment.after) return this.didAfter(segment);
    if (segment.trait) {
      return new Set(
        this.pairsOf(segment.trait).flatMap(([id, value]) => (meets(value, segment) ? [id] : [])),
      );
    }
    const operands = operandsOf(segment);
    if (!operands) return this.select(inDays(segment));
    const parts = operands.map((operand) => this.segment(operand));
    return those(this.everyone(), (id) => {
      const times = parts.filter((part) => part.has(id)).length;
      if (segment.and) return times === parts.length;
      if (segment.or) return times > 0;
      return times === (segment.xor ? 1 : 0);
    });
  }

  /** The warnings of a reply about these segments, without their suggestions. */
  warnings(...segments) {
    const all = segments.flatMap((segment) => {
      const operands = segment.saved ? [this.saved.get(segment.saved)] : operandsOf(segment);
      if (operands) return this.warnings(...operands);
      if (!segment.trait) {
        const { event = 'view', where } = segment.after ?? segment;
        const events = segment.funnel ?? [event, segment.did ?? event];
        const place = segment.funnel?.indexOf('*');
        const unknown = events.filter((event) => this.recordsOf(event).length === 0);
        return [
          ...unknown.map((event) => `The event "${event}" has no data`),
          ...this.warningsOf(events[0], where),
          ...(place > 0 ? [`Step ${place + 1} is any event`] : []),
        ];
      }
      const used = this.usedValues.get(segment.trait);
      if (!used) return `The trait "${segment.trait}" has no data`;
      const unknown = (segment.in ?? []).filter((value) => !used.has(String(value)));
      return unknown.map((value) => `The trait "${segment.trait}" has no value "${value}"`);
    });
    return [...new Set(all)].sort();
  }

  private warningsOf(event, where = {}) {
    return Object.entries(where).flatMap(([name, values]) => {
      const known = this.valuesOf(name);
      if (known.length === 0) return [`The property "${name}" has no data`];
      if (this.records.has(event) && !this.facts.some((fact) => fact.event === event && fact.name === name))
        return [`The event "${event}" has no visit with the property "${name}"`];
      const unknown = values.filter((value) => !known.includes(String(value)));
      return unknown.map((value) => `The property "${name}" has no value "${value}"`);
    });
  }

  protected pairsOf(trait) {
    return [...(this.traits.get(trait) ?? [])];
  }

  protected everyone() {
    const all = [...this.records.values(), ...this.traits.values()];
    return new Set(all.flatMap((pairs) => [...pairs].map(([id]) => id)));
  }

  private recordsOf(event) {
    return [...this.records].filter(([name]) => event === '*' || name === event).map(([, users]) => users);
  }
}

function meets(value, { in: allowed, gt, gte, lt, lte }) {
  if (allowed && !allowed.map(String).includes(value)) return false;
  if ([gt, gte, lt, lte].every((bound) => bound === undefined)) return true;
  // Number() also reads `0x10` and `Infinity`, which are text here.
  const number = /^[-+.\de]+$/i.test(value) ? Number(value) : NaN;
  return (
    number > (gt ?? -Infinity) &&
    number >= (gte ?? -Infinity) &&
    number < (lt ?? Infinity) &&
    number <= (lte ?? Infinity)
  );
}

const operandsOf = (segment) => segment.and ?? segment.or ?? segment.xor ?? (segment.not && [segment.not]);
