import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { validateSync } from 'class-validator';
import { InputError, quoted } from '../errors';
import { type InputKind, inputsOf } from '../operations/input.decorators';

/**
 * Checks a body, query or path against its class. Nest's ValidationPipe would copy every nested
 * value first, which takes longer than recording a batch does.
 */
export class InputPipe implements PipeTransform {
  private readonly inputs = new Map<object, Map<string, InputKind>>();

  transform(given: unknown, { type, metatype }: ArgumentMetadata): unknown {
    if (type === 'custom' || !metatype) return given;
    if (typeof given !== 'object' || given === null || Array.isArray(given)) {
      throw new InputError('The body must be a JSON object');
    }
    if (!this.inputs.has(metatype)) this.inputs.set(metatype, inputsOf(metatype));
    const inputs = this.inputs.get(metatype)!;

    const request = new metatype() as Record<string, unknown>;
    for (const [name, value] of Object.entries(given)) {
      const kind = inputs.get(name);
      if (!kind) {
        const noun = type === 'body' ? 'field' : 'parameter';
        throw new InputError(
          `Unknown ${noun} ${quoted(name)}; the ${noun}s are ${[...inputs.keys()].join(', ')}`,
        );
      }
      if (type === 'query' && Array.isArray(value)) throw new InputError(`${name} must be given only once`);
      request[name] = type === 'query' && kind.fromText ? kind.fromText(value as string) : value;
    }

    const [failure] = validateSync(request, { stopAtFirstError: true });
    if (!failure) return request;
    const { property: name } = failure;
    const { rule } = inputs.get(name)!;
    throw new InputError(
      request[name] === undefined
        ? `${name} is required: ${rule}`
        : `${name} must be ${rule}, not ${quoted(request[name])}`,
    );
  }
}
