// Usage: npm run bench [-- SCENARIO...]. README.md, beside this file, describes the method.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename } from 'node:path';
import { version as duckdbVersion } from '@duckdb/node-api';
import { onStage, REDIS_SERVER } from './support/stage.mjs';
import { printHeading } from './support/table.mjs';

const ALL = readdirSync(new URL('scenarios', import.meta.url)).map((file) => basename(file, '.mjs'));
/** The others take gigabytes, and run only on request. */
const USUAL = ALL.filter((name) => !/^billion$|largest$/.test(name));

const chosen = process.argv.length > 2 ? process.argv.slice(2) : USUAL;
if (!chosen.every((name) => ALL.includes(name))) {
  console.error(`Choose among: ${ALL.join(', ')}`);
  process.exit(2);
}

const redis = execFileSync(REDIS_SERVER, ['--version'], { encoding: 'utf8' }).split(' sha=')[0];
console.log(
  `${cpus().length} x ${cpus()[0].model}; Node ${process.version}; ${redis}; DuckDB ${duckdbVersion()}`,
);
for (const name of chosen) {
  const { title, run } = await import(`./scenarios/${name}.mjs`);
  printHeading(title);
  await onStage(run);
}
