import { readSettings } from '../../src/config/settings-reader';

describe('settings', () => {
  it('have defaults, which an empty value keeps', () => {
    expect(readSettings({ PORT: '', REDIS_URL: ' ' })).toMatchObject({
      port: 3000,
      host: '127.0.0.1',
      redis: { kind: 'private' },
      defaultEvent: 'view',
      timeZone: 'UTC',
      userIds: 'integer',
      idBase: 0,
      layout: 'flat',
    });
  });

  it('take lists with spaces, and choices in any case', () => {
    const variables = { READ_KEYS: 'a, b,', CORS_ORIGINS: 'https://admin.example.com/', LAYOUT: 'Sharded' };

    expect(readSettings(variables)).toMatchObject({
      accessKeys: { read: ['a', 'b'] },
      corsOrigins: ['https://admin.example.com'],
      layout: 'sharded',
    });
  });

  it('make a cluster sharded', () => {
    expect(readSettings({ REDIS_CLUSTER: '127.0.0.1:7000,127.0.0.1:7001' }).layout).toBe('sharded');
  });

  it.each([
    { PORT: '70000' },
    { PORT: '3e3' },
    { BASE_PATH: 'rollcall' },
    { BASE_PATH: '/a/../b' },
    { MAX_MEMORY_MB: '2gb' },
    { PACK_AFTER_DAYS: '1' },
    { KEEP_DAYS: '30' },
    { KEEP_DAYS: '1y' },
    { REDIS_URL: 'http://localhost' },
    { REDIS_URL: 'redis://localhost', REDIS_CLUSTER: 'localhost:7000' },
    { REDIS_SENTINELS: 'localhost:26379' },
    { LAYOUT: 'flat', REDIS_CLUSTER: 'localhost:7000' },
    { KEY_PREFIX: '{shop}' },
    { KEY_PREFIX: 'shop*' },
    { DEFAULT_EVENT: '..' },
    { ADOPT_EVENTS: 'buy,*' },
    { TIME_ZONE: 'Berlin' },
    { TIME_ZONE: 'BST' },
    { USER_IDS: 'uuid' },
    { ID_BASE: '-1' },
    { ID_BASE: String(2 ** 53 - 2 ** 32) },
    { ID_BASE: '5', USER_IDS: 'string' },
    { CORS_ORIGINS: '*' },
  ])('refuse %j by name', (variables) => {
    expect(() => readSettings(variables)).toThrow(Object.keys(variables)[0]);
  });

  it.each([{ REDIS_URL: 'redis://:secret@localhost/x' }, { ADMIN_KEYS: 'top secret' }])(
    'do not repeat the secret in %j',
    (variables) => {
      expect(() => readSettings(variables)).toThrow(/^(?!.*secret)/);
    },
  );
});
