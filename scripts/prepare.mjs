// Runs before the package is packed, which an install from a git URL does too, as `prepare`.
// `npm pack` leaves that entry out of the tarball, since npm would warn each application of it as an install script.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const npm = (...args) => execFileSync('npm', [...args, '--global=false'], { stdio: 'inherit' });

// A global install from git prepares the clone without its dependencies.
if (!existsSync('node_modules/typescript')) npm('ci', '--include=dev', '--ignore-scripts');

// Nest's add-ons are bundled so that they use Rollcall's Nest, and npm cannot move them beside a host's.
// A global install takes the peers of a bundled package to be bundled too, and leaves their folders empty.
const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
for (const name of read('package.json').bundleDependencies) {
  const path = `node_modules/${name}/package.json`;
  writeFileSync(path, JSON.stringify({ ...read(path), peerDependencies: undefined }, null, 2));
}

npm('run', 'build');
