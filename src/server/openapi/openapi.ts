import type { INestApplication } from '@nestjs/common';
import { join } from 'node:path';
import { SEGMENT_FORMS } from '../../analytics/segments/segment.dto';
import { WHERE_SCHEMA } from '../../analytics/where';
import type { Settings } from '../../config/settings';
import { VERSION } from '../../config/version';
import { describeClasses } from '../../operations/api-property';
import {
  ApiProperty,
  DocumentBuilder,
  getSchemaPath,
  IntersectionType,
  type OpenAPIObject,
  type OperationObject,
  SwaggerModule,
} from '../../operations/http/swagger';
import { shareErrors } from './openapi-errors';
import { completeInputs } from './openapi-inputs';
import { fileBodiesPlugin, forgetKeyPlugin } from './swagger-plugin';

// The same folder from src and from dist.
const UI_FILES = join(__dirname, '../../../dist/server/swagger-ui');

const DESCRIPTION = `Exact active-user analytics on Redis bitmaps.

Try it: record a visit with **POST /v1/logins**, then list its user with **GET /v1/active/users**.
If the service has keys, enter one under **Authorize**; \`x-role\` names the role that each route needs.`;

export function describeApi(app: INestApplication, { idBase, basePath }: Settings): OpenAPIObject {
  const exampleId = idBase + 42;
  const base = new DocumentBuilder()
    .setTitle('Rollcall')
    .setDescription(DESCRIPTION)
    .setVersion(VERSION)
    .addServer(basePath || '/')
    .addBearerAuth({
      type: 'http',
      bearerFormat: undefined,
      description: 'One of `WRITE_KEYS`, `READ_KEYS` or `ADMIN_KEYS`.',
    })
    .addTag('Record', 'Who did what, and when')
    .addTag('Ask', 'Who was active')
    .addTag('Rollups', 'Sets that are computed at midnight')
    .addTag('Segments', 'Selections, traits and funnels, combined with and, or, xor and not')
    .addTag('Properties', 'Facts about visits, such as their platform')
    .addTag('Traits', 'Facts about users, such as their plan')
    .addTag('Reports', 'Counts over time')
    .addTag('Board', 'Reports that are pinned to the dashboard, for everyone')
    .addTag('Remove', 'Taking records back')
    .addTag('Operate', 'Health and metrics')
    .build();
  base.components!.schemas = {
    UserId: {
      description:
        'A whole number, or its digits as a string. With `USER_IDS=string`, text of 1 to 256 bytes.',
      oneOf: [{ type: 'integer' }, { type: 'string' }],
      example: exampleId,
    },
    Filter: {
      description: 'A segment as JSON text. The typed client and the module also take the segment itself.',
      oneOf: [{ type: 'string' }, { $ref: getSchemaPath('Segment') }],
    },
    Where: WHERE_SCHEMA,
    Segment: {
      description:
        'A selection, a trait, a funnel, those online or seen in an hour, a saved segment, or a combination of segments.',
      oneOf: SEGMENT_FORMS.map((form) => ({ $ref: getSchemaPath(form) })),
    },
  };
  describeClasses({ ApiProperty, IntersectionType });
  // Clients are generated from the operation ids, so a handler's name is part of the contract.
  const document = SwaggerModule.createDocument(app, base, {
    operationIdFactory: (_, handler) => handler,
    autoTagControllers: false,
  });
  const operations = Object.values(document.paths).flatMap(
    (item) => Object.values(item) as OperationObject[],
  );
  shareErrors(document, operations);
  completeInputs(document, operations, {
    userId: exampleId,
    traits: { plan: 'pro' },
    userIds: [exampleId, exampleId + 1],
    users: [{ userId: exampleId, traits: { plan: 'pro' } }],
    merges: [{ from: exampleId + 1, into: exampleId }],
    segment: { from: '-29d' },
    batch: [{ type: 'page', userId: exampleId }],
  });
  return document;
}

export function serveSwaggerUi(app: INestApplication, settings: Settings): void {
  // Described at the first visit, since that would take a third of every start.
  SwaggerModule.setup('docs', app, () => describeApi(app, settings), {
    customSiteTitle: 'Rollcall API',
    customSwaggerUiPath: UI_FILES,
    raw: ['json'],
    swaggerOptions: {
      tryItOutEnabled: true,
      persistAuthorization: true,
      showExtensions: true,
      validatorUrl: null,
      plugins: [fileBodiesPlugin, forgetKeyPlugin],
    },
  });
}
