// Writes openapi.json from the built service. Nest's preview mode creates no provider, so it needs no Redis.
import { writeFileSync } from 'node:fs';
import { NestFactory } from '@nestjs/core';
import { readSettings } from '../dist/config/settings-reader.js';
import { createAdapter } from '../dist/server/http-setup.js';
import { describeApi } from '../dist/server/openapi/openapi.js';
import { ServerModule } from '../dist/server/server.module.js';
import { buildClient } from './build-client.mjs';
import { buildDashboard } from './build-dashboard.mjs';

const settings = readSettings({});
const options = { preview: true, logger: ['error'] };
const app = await NestFactory.create(ServerModule.register(settings), createAdapter(settings), options);
writeFileSync('openapi.json', `${JSON.stringify(describeApi(app, settings), null, 2)}\n`);
await buildClient();
await buildDashboard();
