import { bodyOf } from './api';
import { daysBetween, Model } from './model';

export const MONTH = { from: '2020-04-20', to: '2020-05-19' };

/** A report too long for one script: it folds keys into scratch, and fetches slices of them. */
export const LONG_REPORT = { event: 'view', ...MONTH };

const LISTED = { or: [MONTH, { from: '2020-04-10', to: '2020-04-12', minDays: 2 }] };

const sorted = (ids) => [...ids].sort();
const idsOfExport = (text) => text.match(/.+/g).map((line) => JSON.parse(line).userId);

/** The id of a test's nth user. Integer ids take turns among four shards. */
export const userOf = (userIds, n) => (userIds === 'string' ? `user-${n}` : (n % 4) * 1_000_000 + (n >> 2));

/** Forty ended days of sixty users, and questions about them whose answers no login of today changes. */
export class History {
  constructor(
    readonly model,
    readonly userIds,
  ) {}

  static async record(api) {
    const { today, userIds } = await api.ask('/v1/info');
    const history = new History(new Model(today), userIds);
    for (const [age, day] of daysBetween('2020-04-10', MONTH.to).entries()) {
      const active = [...Array(60).keys()].filter((n) => n < age + 21 && (n + age) % (1 + (n % 7)) === 0);
      const ids = active.map((n) => userOf(userIds, n));
      history.model.record(ids, day);
      await api.record(ids, day);
    }
    return history;
  }

  /** One of each kind. `ask` gives the reply, and `answerIn` takes from its body what must be `right`. */
  get questions() {
    const { model } = this;
    const user = userOf(this.userIds, 9);
    const get = (path, query, right, answerIn = (body) => body) => ({
      ask: (api) => api.get(path, query),
      answerIn,
      right,
    });
    const post = (path, body, right, answerIn) => ({ ask: (api) => api.post(path, body), answerIn, right });
    const [count, page] = [(body) => body.count, (body) => sorted(body.userIds)];
    const members = sorted(model.segment(LISTED));
    return {
      count: get('/v1/active/count', MONTH, model.select(MONTH).size, count),
      page: get('/v1/active/users', { ...MONTH, limit: 99 }, sorted(model.select(MONTH)), page),
      profile: get(`/v1/users/${user}`, MONTH, model.profile(user, MONTH)),
      events: get(
        '/v1/events',
        {},
        '2020-04-10',
        (body) => body.events.find(({ name }) => name === 'view').firstDay,
      ),
      rollup: get('/v1/rollups/week_logined', {}, model.rollup('week_logined').size, count),
      segment: post('/v1/segments/count', { segment: LISTED }, members.length, count),
      export: post('/v1/segments/export', { segment: LISTED, format: 'ndjson' }, members, (text) =>
        sorted(idsOfExport(text)),
      ),
      ...Object.fromEntries(
        ['active', 'lifecycle', 'retention', 'stickiness'].map((name) => [
          name,
          get(`/v1/reports/${name}`, LONG_REPORT, model[name](LONG_REPORT)),
        ]),
      ),
    };
  }

  async expectRightAnswers(api) {
    for (const [name, { ask, answerIn, right }] of Object.entries(this.questions)) {
      expect([name, answerIn(bodyOf(await ask(api)))]).toEqual([name, right]);
    }
  }
}
