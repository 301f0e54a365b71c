// Swagger's means of describing a class, under their own names. They take effect only when the API is
// described, so that an application with the core in it never loads Swagger.
import type { Type } from '@nestjs/common';
import type * as Swagger from '@nestjs/swagger';

type Describers = Pick<typeof Swagger, 'ApiProperty' | 'IntersectionType'>;

const waiting: ((swagger: Describers) => void)[] = [];

/** Hands Swagger all that the classes have said of themselves, in the order in which they said it. */
export function describeClasses(swagger: Describers): void {
  for (const describe of waiting.splice(0)) describe(swagger);
}

export function ApiProperty(options: Swagger.ApiPropertyOptions): PropertyDecorator {
  return (target, property) => void waiting.push((swagger) => swagger.ApiProperty(options)(target, property));
}

export function ApiPropertyOptional(options: Swagger.ApiPropertyOptions): PropertyDecorator {
  return ApiProperty({ ...options, required: false } as Swagger.ApiPropertyOptions);
}

/** A base class for a reply that has the fields of all these. */
export const IntersectionType = ((...types: Type[]): Type => {
  // eslint-disable-next-line @typescript-eslint/no-extraneous-class
  class Intersection {}
  waiting.push((swagger) => {
    Object.setPrototypeOf(Intersection.prototype, swagger.IntersectionType(...types).prototype as object);
  });
  return Intersection;
}) as Describers['IntersectionType'];

export const getSchemaPath = (name: string): string => `#/components/schemas/${name}`;
