import { breakingChanges } from '../support/breaking-changes';
import { committedDocument, releasedDocument } from '../support/openapi';

it('openapi.json breaks no program that was written against the last release', () => {
  expect(breakingChanges(releasedDocument(), committedDocument())).toEqual([]);
});

describe('the check for breaking changes', () => {
  function changesAfter(edit) {
    const document = committedDocument();
    const { parameters } = document.paths['/v1/reports/active'].get;
    const parameter = Object.fromEntries(parameters.map((one) => [one.name, one]));
    edit({ paths: document.paths, parameters, parameter, ...document.components.schemas });
    return breakingChanges(committedDocument(), document);
  }
  const ACTIVE = 'GET /v1/reports/active';

  it.each([
    ['GET /v1/info: removed', ({ paths }) => delete paths['/v1/info']],
    ['GET /v1/info: operationId changed', ({ paths }) => (paths['/v1/info'].get.operationId = 'info')],
    ['GET /v1/info: x-role changed', ({ paths }) => (paths['/v1/info'].get['x-role'] = 'admin')],
    ['GET /v1/info 200: removed', ({ paths }) => delete paths['/v1/info'].get.responses[200]],
    ['GET /v1/info 200.today: removed', ({ Info }) => delete Info.properties.today],
    ['GET /v1/info 200.today: nullable widened', ({ Info }) => (Info.properties.today.nullable = true)],
    ['GET /v1/info 200.today: no longer always there', ({ Info }) => (Info.required = [])],
    ['GET /v1/info 200.userIds: enum value removed', ({ Info }) => Info.properties.userIds.enum.pop()],
    ['GET /v1/info 200.userIds: enum widened', ({ Info }) => Info.properties.userIds.enum.push('uuid')],
    [`${ACTIVE} 200.points[].count: type widened`, (s) => (s.ActivePoint.properties.count.type = 'string')],
    [`${ACTIVE} parameters.query.from: removed`, ({ parameters }) => parameters.shift()],
    [`${ACTIVE} parameters.query.from: newly required`, (s) => (s.parameter.from.required = true)],
    [`${ACTIVE} parameters.query.period: enum narrowed`, (s) => s.parameter.period.schema.enum.pop()],
    [`${ACTIVE} parameters.query.window: maximum narrowed`, (s) => (s.parameter.window.schema.maximum = 30)],
    [`${ACTIVE} parameters.query.to: pattern narrowed`, (s) => (s.parameter.to.schema.pattern = '^\\d')],
    ['POST /v1/logins body.at: removed', ({ Login }) => delete Login.properties.at],
    ['POST /v1/logins body.at: newly required', ({ Login }) => Login.required.push('at')],
    ['POST /v1/logins body.at: type narrowed', ({ Login }) => (Login.properties.at.type = 'integer')],
    ['POST /v1/logins body.userId: a form removed or changed', ({ UserId }) => UserId.oneOf.pop()],
    ['GET /v1/active/users 200.userIds[]: a form added', (s) => s.UserId.oneOf.push({ type: 'boolean' })],
    ['POST /v1/segments/count body.segment: a form removed or changed', (s) => s.Segment.oneOf.pop()],
    ['GET /v1/saved-segments/{name} 200.segment: a form removed or changed', (s) => s.Segment.oneOf.pop()],
    [
      'POST /v1/segments/count body.segment: a form removed or changed',
      ({ Selection }) => Selection.properties.match.enum.pop(),
    ],
    [
      'POST /v1/segments/export 200: text/csv removed',
      ({ paths }) => delete paths['/v1/segments/export'].post.responses[200].content['text/csv'],
    ],
  ])('finds "%s"', (change, edit) => {
    expect(changesAfter(edit)).toContain(change);
  });

  it.each([
    ['a new route', ({ paths }) => (paths['/v1/about'] = paths['/v1/info'])],
    ['a new field in a reply', ({ Info }) => (Info.properties.uptime = { type: 'integer' })],
    ['a new optional input', ({ Selection }) => (Selection.properties.maxDays = { type: 'integer' })],
    ['a new choice of an input', ({ parameter }) => parameter.period.schema.enum.push('year')],
    ['a new form of segment', ({ Segment }) => Segment.oneOf.push({ type: 'boolean' })],
    ['a higher limit', ({ parameter }) => (parameter.window.schema.maximum = 1_000)],
    ['a new description', ({ Info }) => (Info.properties.today.description = 'Today.')],
  ])('allows %s', (_, edit) => {
    expect(changesAfter(edit)).toEqual([]);
  });
});
