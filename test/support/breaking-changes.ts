import { operationsOf, resolve } from './openapi';

const LOWER_BOUNDS = ['minimum', 'minLength', 'minItems'];
const UPPER_BOUNDS = ['maximum', 'maxLength', 'maxItems'];

/** What in the OpenAPI document `after` would break a program that was written against `before`. */
export function breakingChanges(before, after) {
  const successors = new Map(operationsOf(after).map((operation) => [operation.route, operation]));
  const comparison = new Comparison(before, after);
  return operationsOf(before).flatMap((old) => {
    const now = successors.get(old.route);
    return now ? [...comparison.operation(old, now)] : [`${old.route}: removed`];
  });
}

/** An input may only come to allow more. A reply may only gain fields, or stop being null. */
class Comparison {
  constructor(
    private readonly before,
    private readonly after,
  ) {}

  *operation(old, now) {
    for (const name of ['operationId', 'x-role']) {
      if (old[name] !== now[name]) yield `${old.route}: ${name} changed`;
    }
    const [input, reply] = [true, false].map((isInput) => ({ isInput, within: [] }));
    yield* this.schema(parametersOf(old), parametersOf(now), `${old.route} parameters`, input);
    if (now.requestBody?.required && !old.requestBody?.required) yield `${old.route} body: newly required`;
    yield* this.message(old.requestBody, now.requestBody, `${old.route} body`, input);
    for (const [status, response] of Object.entries(old.responses)) {
      if (!now.responses[status]) yield `${old.route} ${status}: removed`;
      else yield* this.message(response, now.responses[status], `${old.route} ${status}`, reply);
    }
  }

  private *message(old, now, place, context) {
    for (const [type, { schema }] of Object.entries(old?.content ?? {})) {
      if (!now?.content?.[type]) yield `${place}: ${type} removed`;
      else yield* this.schema(schema, now.content[type].schema, place, context);
    }
  }

  private *schema(oldGiven, nowGiven, place, { isInput, within }) {
    // A segment holds segments.
    const pair = JSON.stringify([oldGiven, nowGiven]);
    if (within.includes(pair)) return;
    const context = { isInput, within: [...within, pair] };
    const [old, now] = [resolve(oldGiven, this.before), resolve(nowGiven, this.after)];
    if (old.oneOf || now.oneOf) {
      const mayGrow = isInput || isSegment(oldGiven);
      return yield* this.union(old.oneOf ?? [old], now.oneOf ?? [now], place, context, mayGrow);
    }

    const [narrow, wide] = isInput ? [old, now] : [now, old];
    for (const rule of rulesThatShutOut(narrow, wide)) {
      yield `${place}: ${rule} ${isInput ? 'narrowed' : 'widened'}`;
    }
    if (!isInput && old.enum?.some((value) => now.enum?.includes(value) === false)) {
      yield `${place}: enum value removed`;
    }
    for (const name of wide.required ?? []) {
      if (narrow.required?.includes(name) || !now.properties[name]) continue;
      yield `${place}.${name}: ${isInput ? 'newly required' : 'no longer always there'}`;
    }
    for (const [name, property] of Object.entries(old.properties ?? {})) {
      if (!now.properties?.[name]) yield `${place}.${name}: removed`;
      else yield* this.schema(property, now.properties[name], `${place}.${name}`, context);
    }
    if (old.items && now.items) yield* this.schema(old.items, now.items, `${place}[]`, context);
  }

  private *union(olds, nows, place, context, mayGrow) {
    const fits = (old, now) => this.schema(old, now, place, context).next().done;
    if (!olds.every((old) => nows.some((now) => fits(old, now)))) yield `${place}: a form removed or changed`;
    else if (!mayGrow && !nows.every((now) => olds.some((old) => fits(old, now)))) {
      yield `${place}: a form added`;
    }
  }
}

/** A reply's segment is one that a caller saved, so it has a new form only where somebody has used that. */
const isSegment = (schema) => (schema.allOf?.[0] ?? schema).$ref?.endsWith('/Segment');

/** The rules of `wide` that refuse some value which `narrow` allows. */
function rulesThatShutOut(narrow, wide) {
  const allows = {
    type: () => narrow.type === wide.type || (narrow.type === 'integer' && wide.type === 'number'),
    enum: () => narrow.enum?.every((value) => wide.enum.includes(value)),
    pattern: () => narrow.pattern === wide.pattern,
    format: () => narrow.format === wide.format,
    ...Object.fromEntries(LOWER_BOUNDS.map((rule) => [rule, () => narrow[rule] >= wide[rule]])),
    ...Object.fromEntries(UPPER_BOUNDS.map((rule) => [rule, () => narrow[rule] <= wide[rule]])),
  };
  const rules = Object.keys(allows).filter((rule) => rule in wide && !allows[rule]());
  return narrow.nullable && !wide.nullable ? [...rules, 'nullable'] : rules;
}

function parametersOf({ parameters }) {
  const nameOf = (parameter) => `${parameter.in}.${parameter.name}`;
  return {
    properties: Object.fromEntries(parameters.map((parameter) => [nameOf(parameter), parameter.schema])),
    required: parameters.filter(({ required }) => required).map(nameOf),
  };
}
