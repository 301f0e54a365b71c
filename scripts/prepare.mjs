// Runs before the package is packed, which an install from a git URL does too.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const npm = (...args) => execFileSync('npm', [...args, '--global=false'], { stdio: 'inherit' });

// A global install from git prepares the clone without its dependencies.
if (!existsSync('node_modules/typescript')) npm('ci', '--include=dev', '--ignore-scripts');

// A global install takes the peers of a bundled package to be bundled too, and leaves their folders empty.
const bundled = 'node_modules/@liaoliaots/nestjs-redis/package.json';
const manifest = JSON.parse(readFileSync(bundled, 'utf8'));
delete manifest.peerDependencies;
writeFileSync(bundled, JSON.stringify(manifest, null, 2));

npm('run', 'build');
