import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from './redis';

/** Gives a spec file a self-signed certificate for loopback, as `{ file, keyFile }`. */
export function useCertificate(names = 'DNS:localhost,IP:127.0.0.1') {
  const directory = temporaryDirectory();
  const [file, keyFile] = [join(directory, 'loopback.crt'), join(directory, 'loopback.key')];
  const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=${names}`;
  beforeAll(() => {
    execFileSync('openssl', [...request.split(' '), '-out', file, '-keyout', keyFile], { stdio: 'pipe' });
  });
  afterAll(() => rmSync(directory, { recursive: true }));
  return { file, keyFile };
}
