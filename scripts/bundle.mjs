import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Bundles with esbuild, and puts the licences of the packages that went in beside the bundle. */
export async function bundle(options) {
  const { metafile } = await build({ bundle: true, metafile: true, target: 'es2022', ...options });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.slice(0, 1) ?? [],
  );
  const licences = [...new Set(packages)].map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(folder, file), 'utf8')}`;
  });
  writeFileSync(join(options.outdir, 'licenses.txt'), licences.join('\n\n'));
}
