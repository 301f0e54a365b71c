import type {
  OpenAPIObject,
  OperationObject,
  ParameterObject,
  ReferenceObject,
  RequestBodyObject,
  SchemaObject,
} from '../../operations/http/swagger';

type Schemas = Record<string, SchemaObject>;
type Examples = Record<string, unknown>;

/** Adds the examples and rules that decorators cannot express. `examples` has a value for each required field, by name. */
export function completeInputs(
  document: OpenAPIObject,
  operations: OperationObject[],
  examples: Examples,
): void {
  const schemas = document.components!.schemas as Schemas;
  for (const { parameters = [], requestBody } of operations) {
    for (const parameter of parameters) restoreSchema(parameter as ParameterObject, schemas);

    const content = (requestBody as RequestBodyObject | undefined)?.content ?? {};
    // A route that takes a file takes CSV, and its JSON is a file too.
    const isFile = 'text/csv' in content;
    for (const file of isFile ? Object.values(content) : []) {
      file.example = (file.example as string).replaceAll('$id', String(examples.userId));
    }
    const body = content['application/json'];
    if (!body || isFile) continue;
    forbidUnknownFields(body.schema, schemas);
    // Left to itself, Swagger UI fills every optional field, and so would record a random event.
    const { required = [] } = schemaOf(body.schema, schemas);
    if (!body.examples) body.example = Object.fromEntries(required.map((name) => [name, examples[name]]));
  }
}

type Parameter = ParameterObject & Pick<SchemaObject, 'allOf'> & { 'x-client-type'?: string };

/** Nest leaves a parameter's `allOf` and `x-client-type` beside its schema, and they belong in it. */
function restoreSchema(parameter: Parameter, schemas: Schemas): void {
  const { 'x-client-type': clientType } = parameter;
  delete parameter['x-client-type'];
  if (clientType) Object.assign(parameter.schema!, { 'x-client-type': clientType });

  const [reference] = parameter.allOf ?? [];
  if (!reference) return;
  delete parameter.allOf;
  parameter.schema = takesObjects(reference, schemas)
    ? asJsonText(reference as ReferenceObject, schemas)
    : reference;
  parameter.example = schemaOf(reference, schemas).example as unknown;
}

function takesObjects(given: SchemaObject | ReferenceObject, schemas: Schemas): boolean {
  const { type, oneOf = [] } = schemaOf(given, schemas);
  return type === 'object' || oneOf.some((form) => takesObjects(form, schemas));
}

/**
 * In a URL an object is JSON text. Unless the parameter's own type is `string`, Swagger UI and generated clients
 * send each field as a parameter. `x-json-of` names the schema of what the text holds, which the typed client takes.
 */
function asJsonText(reference: ReferenceObject, schemas: Schemas): SchemaObject {
  const text = { type: 'string', 'x-json-of': nameOf(reference) };
  // A union has text among its forms, so it still describes the parameter, as it did when it was released.
  return schemaOf(reference, schemas).oneOf ? { ...text, allOf: [reference] } : text;
}

function forbidUnknownFields(given: SchemaObject | ReferenceObject | undefined, schemas: Schemas): void {
  const schema = schemaOf(given, schemas);
  if (typeof schema.additionalProperties === 'boolean') return;
  if (schema.properties) schema.additionalProperties = false;
  const { properties = {}, allOf = [], oneOf = [], items = [] } = schema;
  for (const part of [Object.values(properties), allOf, oneOf, items].flat()) {
    forbidUnknownFields(part, schemas);
  }
}

function schemaOf(given: SchemaObject | ReferenceObject = {}, schemas: Schemas): SchemaObject {
  return '$ref' in given ? schemas[nameOf(given)]! : given;
}

const nameOf = ({ $ref }: ReferenceObject): string => $ref.split('/').at(-1)!;
