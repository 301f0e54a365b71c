import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from './eventually';
import { broken, forThisTest, tally } from './faults';
import { History, userOf } from './history';

const DAY = '2020-05-20';
const WRITERS = 4;
const FIRST_NEW_USER = 100;
/** Between one client's requests, which bounds the load. */
const PAUSE_MS = 5;

/** Clients that record new users and ask questions without end, and check each answer that they get. */
export class Load {
  /** How requests have ended: statuses, and `broken`. */
  readonly endings = new Set();
  /** How many faults the test has injected under this load. */
  faults = 0;
  private readonly sent = new Set();
  private readonly acknowledged = new Set();
  /** Acknowledged during a failover, which may lose them. */
  private readonly atRisk = new Set();
  private readonly wrongAnswers = [];
  private readonly clients;
  private successes = { logins: 0, questions: 0 };
  private isLossy = false;
  private isStopped = false;

  constructor(
    /** May be replaced, by a service that was started again. */
    public api,
    readonly history,
  ) {
    const questions = Object.values(history.questions);
    const writer = (turn) => this.logIn(turn % 5 === 0 ? 20 : 1);
    const reader = (turn) => this.ask(questions[turn % questions.length]);
    const steps = [...Array(WRITERS).fill(writer), reader, () => this.countNewUsers()];
    this.clients = steps.map(async (step) => {
      for (let turn = 0; !this.isStopped; turn++) {
        await step(turn);
        await sleep(PAUSE_MS);
      }
    });
  }

  /** Records a history first, and resolves once the load is being served. */
  static async start(api) {
    const load = await forThisTest(new Load(api, await History.record(api)));
    await load.served();
    return load;
  }

  /** Waits until a good number of further logins and questions have succeeded. */
  async served() {
    const successes = (this.successes = { logins: 0, questions: 0 });
    await eventually(() => {
      expect(successes.logins).toBeGreaterThan(40);
      expect(successes.questions).toBeGreaterThan(5);
    }, 50_000);
  }

  /** Waits until a further request has ended in this way. */
  async meets(ending) {
    this.endings.delete(ending);
    await eventually(() => expect(this.endings).toContain(ending));
  }

  /** Redis may lose the logins that are acknowledged during this fault. */
  async mayLose(fault) {
    this.isLossy = true;
    await fault();
    this.isLossy = false;
  }

  async stop() {
    this.isStopped = true;
    await Promise.all(this.clients);
  }

  /** Stops, and checks that no answer was wrong, no acknowledged login is lost and none is made up. */
  async verify(...allowedFailures) {
    await this.stop();
    const stored = new Set(await eventually(() => this.api.list({ to: DAY, limit: 10_000 })));
    const missing = (ids) => [...ids].filter((id) => !stored.has(id));
    tally({
      'Faults injected': this.faults,
      'Logins acknowledged': this.acknowledged.size,
      'Logins lost': missing(this.acknowledged).length,
      'Logins acknowledged during a failover': this.atRisk.size,
      'Logins lost during a failover': missing(this.atRisk).length,
    });
    expect({
      wrongAnswers: this.wrongAnswers,
      failures: [...this.endings].filter((ending) => ending !== 200 && !allowedFailures.includes(ending)),
      lost: missing(this.acknowledged),
      madeUp: [...stored].filter((id) => !this.sent.has(id)),
    }).toEqual({ wrongAnswers: [], failures: [], lost: [], madeUp: [] });
    expect(await this.api.count({ to: DAY })).toBe(stored.size);
    await this.history.expectRightAnswers(this.api);
  }

  private async logIn(count) {
    const first = FIRST_NEW_USER + this.sent.size;
    const userIds = Array.from({ length: count }, (_, n) => userOf(this.history.userIds, first + n));
    userIds.forEach((id) => this.sent.add(id));
    const [path, body] = count > 1 ? ['/batch', { userIds }] : ['', { userId: userIds[0] }];
    const wasLossy = this.isLossy;
    const reply = await this.send('logins', this.api.post(`/v1/logins${path}`, { ...body, at: DAY }));
    const logins = wasLossy || this.isLossy ? this.atRisk : this.acknowledged;
    if (reply) userIds.forEach((id) => logins.add(id));
  }

  private async ask({ ask, answerIn, right }) {
    const reply = await this.send('questions', ask(this.api));
    try {
      if (reply) expect(answerIn(reply)).toEqual(right);
    } catch (error) {
      this.wrongAnswers.push(error.message);
    }
  }

  private async countNewUsers() {
    const atLeast = this.acknowledged.size;
    const reply = await this.send('questions', this.api.get('/v1/active/count', { to: DAY }));
    const atMost = this.sent.size;
    if (reply?.count < atLeast || reply?.count > atMost) this.wrongAnswers.push({ reply, atLeast, atMost });
  }

  /** Gives the body of a request that succeeds. */
  private async send(kind, request) {
    const { successes } = this;
    const { status, body } = await request.catch(broken);
    this.endings.add(status);
    if (status !== 200) return undefined;
    successes[kind]++;
    return body;
  }
}
