import { getSchemaPath } from '../operations/api-property';
import { Input } from '../operations/input.decorators';

export const FilterInput = (): PropertyDecorator =>
  Input(
    {
      rule: 'a segment',
      isValid: () => true,
      schema: { type: String, allOf: [{ $ref: getSchemaPath('Filter') }] },
    },
    {
      description: 'A segment, as JSON, such as `{"trait":"plan","in":["pro"]}`. Only its users are counted.',
    },
  );
