import { Input, TextInput } from './input.decorators';

/** The part of an operation's input that HTTP carries as the body and its headers. */
export class Upload {
  @Input(
    { rule: 'a stream of bytes', isValid: (value) => Symbol.asyncIterator in Object(value), schema: {} },
    { description: 'The file.', required: true },
  )
  file!: AsyncIterable<Uint8Array>;

  @TextInput({ description: "The file's media type, perhaps with a charset." })
  contentType?: string;

  @TextInput({ description: '`gzip`, if the file is compressed.' })
  contentEncoding?: string;
}
