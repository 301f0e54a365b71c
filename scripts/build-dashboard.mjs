import { copyFileSync } from 'node:fs';
import { bundle } from './bundle.mjs';

const [SOURCE, TARGET] = ['src/dashboard/app', 'dist/dashboard/public'];

export async function buildDashboard() {
  await bundle({
    entryPoints: ['main.tsx', 'main.css', 'icon.svg'].map((name) => `${SOURCE}/${name}`),
    outdir: `${TARGET}/assets`,
    format: 'esm',
    loader: { '.svg': 'copy' },
    minify: true,
  });
  copyFileSync(`${SOURCE}/index.html`, `${TARGET}/index.html`);
}
