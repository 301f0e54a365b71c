import { SetMetadata, type Type } from '@nestjs/common';
import { checkInput } from './input-checker';

/** The metadata key under which an operation keeps the classes of its input. */
export const OPERATION_INPUTS = 'rollcall:operation-inputs';

type Method = (input: never, signal?: AbortSignal) => Promise<unknown>;

/**
 * Marks a service's method as an operation of the core, and checks its input before each call. The
 * method has the name of its route's operation id, and takes what the client's method takes: the
 * fields of all these classes in one object.
 */
export function Operation(...inputs: Type[]) {
  return <Checked extends Method>(
    target: object,
    name: string,
    descriptor: TypedPropertyDescriptor<Checked>,
  ): void => {
    const method = descriptor.value!;
    descriptor.value = async function (this: unknown, given: unknown = {}, signal?: AbortSignal) {
      return method.call(this, checkInput(inputs, given) as never, signal);
    } as Method as Checked;
    SetMetadata(OPERATION_INPUTS, inputs)(target, name, descriptor);
  };
}
