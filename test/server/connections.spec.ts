import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { refusal } from '../support/api';
import { useRedis } from '../support/service';

const fixture = useRedis();

const loginHeaders = (length, ...more) =>
  ['POST /v1/logins HTTP/1.1', 'Host: localhost', 'Content-Type: application/json']
    .concat(`Content-Length: ${length}`, more, '\r\n')
    .join('\r\n');

async function open(service) {
  const accepted = once(service.app.getHttpServer(), 'connection');
  const socket = connect(new URL(service.url).port, '127.0.0.1');
  await accepted;
  return socket;
}

it("refuses a URL with a bare space in Nest's shape, though it is not HTTP", async () => {
  const socket = await open(await fixture.start());
  socket.write('GET /v1/users/Ann Lee HTTP/1.1\r\nHost: localhost\r\n\r\n');
  const [head, body] = (await text(socket)).split('\r\n\r\n');

  expect({ status: Number(head.split(' ')[1]), body: JSON.parse(body) }).toMatchObject(
    refusal(400, 'percent-encode spaces'),
  );
});

it('lets a client finish sending a body that is too large, and serves its next request', async () => {
  const socket = await open(await fixture.start());
  const length = 20 * 2 ** 20;
  socket.write(loginHeaders(length) + ' '.repeat(length));
  socket.write(`${loginHeaders(12, 'Connection: close')}{"userId":8}`);

  expect(await text(socket)).toMatch(/^HTTP\/1.1 413 .*8 MiB.*HTTP\/1.1 200 /s);
});

it('records a login that arrives in pieces, and none whose client leaves before its end', async () => {
  const service = await fixture.start();
  const [slow, broken] = [await open(service), await open(service)];
  slow.write(`${loginHeaders(12, 'Connection: close')}{"user`);
  await once(service.app.getHttpServer(), 'request');
  broken.end(`${loginHeaders(13)}{"userId":3}`);
  await once(broken.resume(), 'close');
  slow.write('Id":8}');

  expect(await text(slow)).toMatch(/^HTTP\/1.1 200 /);
  expect(await service.list()).toEqual([8]);
});

it('closes an unused connection at shutdown, and finishes the login on another', async () => {
  const service = await fixture.start();
  const [unused, busy] = [await open(service), await open(service)];
  busy.write(loginHeaders(12));
  await once(service.app.getHttpServer(), 'request');

  const stopped = fixture.stopServices();
  await once(unused.resume(), 'close');
  busy.write('{"userId":8}');

  expect(await text(busy)).toMatch(/^HTTP\/1.1 200 /);
  await stopped;
  expect(await fixture.redis.client.getbit('user:view:2020-5-20', 8)).toBe(1);
});
