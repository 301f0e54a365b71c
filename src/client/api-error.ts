const BRAND = Symbol.for('rollcall:api-error');

/** The service's refusal of a request. A failure of the network stays the error that `fetch` threw. */
export class ApiError extends Error {
  /** The core is loaded late, so a test that resets its modules may give it another copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return this === ApiError ? BRAND in Object(value) : super[Symbol.hasInstance](value);
  }

  override readonly name = 'ApiError';
  /** The HTTP status. */
  readonly status: number;
  /** The seconds to wait before trying again, if the service said. */
  readonly retryAfter: number | undefined;
  /** The whole reply. That of an import with bad rows (422) lists them. */
  readonly body: unknown;

  constructor(
    { status, statusText, headers }: Pick<Response, 'status' | 'statusText' | 'headers'>,
    body: unknown,
  ) {
    // A proxy in between may answer with a page of its own.
    const { message } = (body ?? {}) as { message?: unknown };
    super(typeof message === 'string' ? message : `HTTP ${status} ${statusText}`.trim());
    this.status = status;
    this.retryAfter = Number(headers.get('Retry-After')) || undefined;
    this.body = body;
  }
}

Object.defineProperty(ApiError.prototype, BRAND, { value: true });
