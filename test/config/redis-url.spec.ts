import { readSettings } from '../../src/config/settings-reader';

const targetOf = (REDIS_URL) => readSettings({ REDIS_URL }).redis;

describe('REDIS_URL', () => {
  it.each([
    ['redis://app@host?db=3&ssl=true', { database: 3, access: { username: 'app', tls: true } }],
    ['redis://host?username=app&password=a+b%26', { access: { username: 'app', password: 'a+b&' } }],
    ['rediss://host/2?db=2&ssl=True&ssl_cert_reqs=required', { database: 2, access: { tls: true } }],
    ['redis://[::1]?family=0&tls=false', { address: { host: '::1', port: 6379 }, access: { tls: false } }],
  ])('honours each part of %s', (url, target) => {
    expect(targetOf(url)).toMatchObject(target);
  });

  it.each([
    ['redis://host?timeout=5', 'Remove the parameter timeout'],
    ['redis://host?db=three', 'db of REDIS_URL must be a number'],
    ['redis://host/1?db=2', 'db of REDIS_URL contradicts'],
    ['rediss://host?ssl=false', 'ssl of REDIS_URL contradicts'],
    ['rediss://host?ssl_cert_reqs=none', 'certificates are always checked'],
  ])('refuses %s by name', (url, message) => {
    expect(() => targetOf(url)).toThrow(message);
  });

  it.each(['redis://app:12#secret@host', 'redis://app:12?secret@host'])(
    'refuses the bare password in %s, without showing it',
    (url) => expect(() => targetOf(url)).toThrow(/^(?!.*secret).*percent-encode/),
  );
});

it.each([
  [{ REDIS_CLUSTER: 'redis://host?db=3' }, 'REDIS_CLUSTER can use only database 0'],
  [{ REDIS_URL: 'redis://host', REDIS_CA_FILE: 'ca.pem' }, 'REDIS_CA_FILE applies to TLS only'],
  [{ REDIS_URL: 'rediss://host', REDIS_CA_FILE: 'missing.pem' }, /REDIS_CA_FILE.*ENOENT/],
  [{ REDIS_URL: 'rediss://host', REDIS_CA_FILE: 'package.json' }, /REDIS_CA_FILE.*PEM/],
])('refuses %j', (variables, message) => {
  expect(() => readSettings(variables)).toThrow(message);
});
