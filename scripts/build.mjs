import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import loadWabt from 'wabt';
import { buildClient } from './build-client.mjs';
import { buildDashboard } from './build-dashboard.mjs';

// The kernels are assembled beside their source, where the tests load them too.
const kernels = 'src/evaluator/kernels';
const assembled = (await loadWabt()).parseWat(`${kernels}.wat`, readFileSync(`${kernels}.wat`, 'utf8'));
assembled.validate();
writeFileSync(`${kernels}.wasm`, assembled.toBinary({}).buffer);

execFileSync('nest', ['build'], { stdio: 'inherit' });
chmodSync('dist/main.js', 0o755);

await buildClient();
await buildDashboard();
