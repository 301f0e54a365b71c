// These plugins are sent to the browser as text, so each may use only itself and the browser's globals.
declare const DataTransfer: new () => { items: { add: (file: File) => void }; files: unknown };
declare const localStorage: { getItem: (name: string) => string | null };
declare const sessionStorage: { removeItem: (name: string) => void };
declare const location: { reload: () => void };
declare const addEventListener: (type: string, listener: () => void) => void;

type Props = Record<string, unknown>;
type Sampler = (schema: unknown, mediaType: unknown, config: unknown, example: unknown) => unknown;

interface SwaggerSystem {
  fn: { getSampleSchema: Sampler };
  getSystem: () => { authSelectors: { authorized: () => { size: number } } };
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
 * one string, and offers either an example or a file picker, never both.
 */
export function fileBodiesPlugin({ fn: { getSampleSchema }, React }: SwaggerSystem): object {
  const element = React.createElement;
  const sample: Sampler = (schema, mediaType, config, example) =>
    typeof example === 'string' ? example : getSampleSchema(schema, mediaType, config, example);

  const withPicker = (Body: unknown) => (props: BodyProps) => {
    if (!props.isExecute || !props.requestBody.hasIn(['content', 'text/csv'])) return element(Body, props);
    const file = props.requestBodyValue instanceof File ? props.requestBodyValue : undefined;
    // Reset drops the file, and reopening the route makes a new picker. So it is always given what will be sent.
    const showFile = (input: { files: unknown } | null): void => {
      const shown = new DataTransfer();
      if (file) shown.items.add(file);
      if (input) input.files = shown.files;
    };
    // Cancelling the browser's dialog can empty the picker, which would leave nothing to send.
    const onChange = ({ target }: { target: { files: File[] } }): void =>
      target.files[0] ? props.onChange(target.files[0]) : showFile(target);
    const picker = element('input', { type: 'file', onChange, ref: showFile });
    return element(
      'div',
      null,
      element('p', null, element('label', null, 'Send a file of the type chosen above: ', picker)),
      file ? null : element(Body, props),
    );
  };

  return { fn: { getSampleSchema: sample }, wrapComponents: { RequestBody: withPicker } };
}

/** Makes "Forget key" on the dashboard log out here too, and Logout forget the dashboard's key in this tab. */
export function forgetKeyPlugin({ getSystem }: SwaggerSystem): object {
  // The dashboard removes the stored key. A page in another tab, or one that Back revives, still holds and shows it.
  const follow = (): void => {
    const holdsKey = getSystem().authSelectors.authorized().size > 0;
    if (holdsKey && localStorage.getItem('authorized') === null) location.reload();
  };
  for (const type of ['storage', 'pageshow']) addEventListener(type, follow);

  const logout = (original: (schemes: unknown) => unknown) => (schemes: unknown) => {
    sessionStorage.removeItem('rollcall.key');
    return original(schemes);
  };
  return { statePlugins: { auth: { wrapActions: { logout } } } };
}
