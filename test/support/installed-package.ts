import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { temporaryDirectory } from './redis';

const ROOT = join(__dirname, '../..');
const run = promisify(execFile);

/** The TypeScript examples of a page of the manual. */
export const examplesOf = (page) =>
  [...readFileSync(join(ROOT, page), 'utf8').matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);

function link(names, folder) {
  for (const name of names) {
    const path = join(folder, 'node_modules', name);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), path);
  }
}

/**
 * Makes a project with the packed tarball unpacked in it. Dependencies are links to this checkout's, so
 * that no registry is needed, and only declared ones are linked, so that a missing one fails.
 */
export async function installPackage(ownDependencies) {
  const project = temporaryDirectory();
  const [source, installed] = [join(project, 'source'), join(project, 'node_modules/nestjs-rollcall')];
  // Packed from a copy without scripts, since `prepare` would rebuild dist under the other tests.
  const manifest = { ...JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')), scripts: {} };
  for (const name of manifest.files) cpSync(join(ROOT, name), join(source, name), { recursive: true });
  writeFileSync(join(source, 'package.json'), JSON.stringify(manifest));
  const { stdout: tarball } = await run('npm', ['pack', '--silent'], { cwd: source });
  mkdirSync(installed, { recursive: true });
  await run('tar', ['-xzf', join(source, tarball.trim()), '-C', installed, '--strip-components=1']);
  rmSync(source, { recursive: true });
  link(Object.keys(manifest.dependencies), installed);
  link(ownDependencies, project);
  return project;
}
