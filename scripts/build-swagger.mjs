import { cpSync } from 'node:fs';
import { bundle } from './bundle.mjs';

const [UI_SOURCE, UI_TARGET] = ['node_modules/swagger-ui-dist', 'dist/server/swagger-ui'];

/** What Swagger UI's page asks for, and the licences that go with it. */
const UI_FILES = [
  'favicon-16x16.png',
  'favicon-32x32.png',
  'swagger-ui.css',
  'swagger-ui-bundle.js',
  'swagger-ui-bundle.js.LICENSE.txt',
  'swagger-ui-standalone-preset.js',
  'swagger-ui-standalone-preset.js.LICENSE.txt',
  'NOTICE',
];

/** Takes into dist the parts of @nestjs/swagger and Swagger UI that the service uses. */
export async function buildSwagger() {
  await bundle({
    entryPoints: ['src/operations/http/swagger.ts'],
    outdir: 'dist/operations/http',
    platform: 'node',
    // Nest must be the service's own. Swagger does without the others.
    external: [
      '@nestjs/common',
      '@nestjs/core',
      'reflect-metadata',
      'class-transformer',
      'class-validator',
      'swagger-ui-dist',
    ],
  });
  for (const name of UI_FILES) cpSync(`${UI_SOURCE}/${name}`, `${UI_TARGET}/${name}`);
  // Swagger has a route of its own under this file's name.
  cpSync(`${UI_SOURCE}/LICENSE`, `${UI_TARGET}/LICENSE.txt`);
}
