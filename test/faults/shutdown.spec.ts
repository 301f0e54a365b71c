import { Command } from '../support/command';
import { eventually } from '../support/eventually';
import { forThisTest, rounds } from '../support/faults';
import { Load } from '../support/load';
import { TestRedis } from '../support/redis';
import { Tap } from '../support/tap';

describe('SIGTERM under load', () => {
  it('finishes the login and the report that were accepted, and exits with 0', async () => {
    const tap = await Tap.before(await forThisTest(TestRedis.start()));
    const serve = () => new Command([], { REDIS_URL: tap.url });
    let command = serve();
    const load = await Load.start(await command.api());
    const requests = [
      {
        before: /user:late:/,
        work: () => load.api.post('/v1/logins', { userId: 7, event: 'late', at: '2020-05-01' }),
        body: { day: '2020-05-01' },
      },
      {
        // The load never asks about this day.
        before: /user:view:2020-4-9\b/,
        work: () => load.api.get('/v1/reports/retention', { from: '2020-04-09', to: '2020-05-19' }),
        body: load.history.model.retention({ from: '2020-04-09', to: '2020-05-19' }),
      },
    ];

    for (let round = 0; round < rounds(2, 20); round++) {
      load.faults++;
      const { body, ...request } = requests[round % requests.length];
      const fault = async () => {
        command.process.kill('SIGTERM');
        await eventually(() => expect(load.api.get('/health/live')).rejects.toThrow());
      };

      expect(await tap.strike({ ...request, fault })).toMatchObject({ status: 200, body });
      expect(await command.ended).toMatchObject({ code: 0 });

      command = serve();
      load.api = await command.api();
      await load.served();
    }

    await load.verify('broken');
  });
});
