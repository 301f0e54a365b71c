import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { knownFields, readParameters } from '../operations/input-checker';

/** Converts a URL's text, and refuses a name that does not belong in its place. The core checks the values. */
export class InputPipe implements PipeTransform {
  transform(given: unknown, { type, metatype }: ArgumentMetadata): unknown {
    if (type === 'custom' || !metatype) return given;
    return type === 'body' ? knownFields([metatype], given, 'field') : readParameters([metatype], given);
  }
}
