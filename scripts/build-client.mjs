import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import openapiTS, { astToString } from 'openapi-typescript';
import ts from 'typescript';
import { bundle } from './bundle.mjs';

const HEADER = '// Generated from openapi.json by `npm run build`.\n';

const named = (name) => ts.factory.createTypeReferenceNode(`vocabulary.${name}`);

/** Puts the types that an application can declare where openapi.json has events, traits and ids. */
const WITH_VOCABULARY = {
  inject: "import type * as vocabulary from '../vocabulary';",
  transform({ 'x-client-type': clientType, 'x-json-of': held }) {
    // The client turns an object into the JSON text that a URL takes.
    if (held) return ts.factory.createTypeReferenceNode(`components['schemas']['${held}']`);
    return clientType && named(clientType);
  },
  postTransform(type, { path }) {
    if (path === '#/components/schemas/UserId') return named('UserId');
    if (path === '#/components/schemas/TraitSegment') {
      return ts.factory.createIntersectionTypeNode([type, named('TraitCondition')]);
    }
  },
};

/** Generates the client's types and routes from openapi.json. */
export async function generateClient() {
  const document = JSON.parse(readFileSync('openapi.json', 'utf8'));
  const routes = `export const ROUTES = ${JSON.stringify(routesOf(document), null, 2)} as const;\n`;
  const types = astToString(await openapiTS(document, { defaultNonNullable: false, ...WITH_VOCABULARY }));
  mkdirSync('src/client/generated', { recursive: true });
  writeFileSync('src/client/generated/routes.ts', HEADER + routes);
  writeFileSync('src/client/generated/schema.ts', HEADER + types);
}

/** Builds the client as one file for Node, which `import` and `require` share, and one for browsers. */
export async function buildClient() {
  await generateClient();
  rmSync('dist/client', { recursive: true, force: true });
  const options = { entryPoints: ['src/client/index.ts'], outdir: 'dist/client' };
  await bundle({ ...options, format: 'cjs', platform: 'node' });
  await bundle({ ...options, format: 'esm', outExtension: { '.js': '.mjs' } });
  execFileSync('tsc', ['-p', 'src/client'], { stdio: 'inherit' });
  writeFileSync('dist/client/index.d.mts', "export * from './index.js';\n");
}

function routesOf({ paths }) {
  const routes = Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, { operationId, requestBody, responses }]) => [
      operationId,
      {
        method,
        path,
        sends: requestBody?.content['text/csv'] ? 'file' : kindOf(requestBody),
        receives: kindOf(responses[200]),
      },
    ]),
  );
  return Object.fromEntries(routes);
}

function kindOf(message) {
  if (!message?.content) return 'nothing';
  return 'application/json' in message.content ? 'json' : 'file';
}
