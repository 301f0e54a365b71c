type Props = Record<string, unknown>;
type Sampler = (schema: unknown, mediaType: unknown, config: unknown, example: unknown) => unknown;

interface SwaggerSystem {
  fn: { getSampleSchema: Sampler };
  React: { createElement: (type: unknown, props: Props | null, ...children: unknown[]) => unknown };
}

interface BodyProps extends Props {
  isExecute: boolean;
  requestBody: { hasIn: (path: string[]) => boolean };
  requestBodyValue: unknown;
  onChange: (body: File | null) => void;
}

/**
 * Makes Swagger UI fit for the routes that take a file: it would quote their NDJSON and JSON examples as
 * one string, and offers either an example or a file picker, never both. This function is sent to the
 * browser as text, so it must use nothing from outside itself.
 */
export function fileBodiesPlugin({ fn: { getSampleSchema }, React }: SwaggerSystem): object {
  const element = React.createElement;
  const sample: Sampler = (schema, mediaType, config, example) =>
    typeof example === 'string' ? example : getSampleSchema(schema, mediaType, config, example);

  const withPicker = (Body: unknown) => (props: BodyProps) => {
    if (!props.isExecute || !props.requestBody.hasIn(['content', 'text/csv'])) return element(Body, props);
    const onChange = ({ target }: { target: { files: File[] } }): void =>
      props.onChange(target.files[0] ?? null);
    const picker = element('input', { type: 'file', onChange });
    return element(
      'div',
      null,
      element('p', null, element('label', null, 'Send a file of the type chosen above: ', picker)),
      props.requestBodyValue instanceof File ? null : element(Body, props),
    );
  };

  return { fn: { getSampleSchema: sample }, wrapComponents: { RequestBody: withPicker } };
}
