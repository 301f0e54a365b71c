// dependency-cruiser reads no Lua, so this holds each `--include` to its rules about paths.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import config from '../.dependency-cruiser.cjs';

const matches = (file, { path, pathNot }) =>
  path !== undefined && new RegExp(path).test(file) && !(pathNot && new RegExp(pathNot).test(file));

const files = readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.lua'));
for (const file of files.map((name) => join('src', name))) {
  for (const [, path] of readFileSync(file, 'utf8').matchAll(/^--include (\S+)$/gm)) {
    const included = join(dirname(file), path);
    const broken = config.forbidden.find(({ from, to }) => matches(file, from) && matches(included, to));
    if (!broken) continue;
    console.error(`${broken.name}: ${file} includes ${included}`);
    process.exitCode = 1;
  }
}
