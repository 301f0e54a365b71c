import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from './redis';

const ROOT = join(__dirname, '../..');

/** The example under a heading of docs/client.md, pointed at a service. */
export function clientExample(heading, url = 'http://127.0.0.1:3000') {
  const [, section] = readFileSync(join(ROOT, 'docs/client.md'), 'utf8').split(`## ${heading}\n`);
  return /```js\n(.*?)```/s.exec(section)[1].replaceAll('http://127.0.0.1:3000', url);
}

/** A project that has the built package installed. The function it returns adds a file, and gives its path. */
export function useClientProject() {
  const directory = temporaryDirectory();
  mkdirSync(join(directory, 'node_modules'));
  symlinkSync(ROOT, join(directory, 'node_modules/nestjs-rollcall'));
  afterAll(() => rmSync(directory, { recursive: true }));
  return (name, text) => {
    writeFileSync(join(directory, name), text);
    return join(directory, name);
  };
}
