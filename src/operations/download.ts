type Pieces = Iterable<string> | AsyncIterable<string>;

/** The last line of a download that failed. Its quote is never closed, so CSV and JSON parsers refuse the file. */
export const CUT_MARK = '"INCOMPLETE: the export broke off here\n';

/** An operation's reply that is a file, not JSON. */
export class Download {
  constructor(
    readonly mediaType: string,
    readonly pieces: Pieces,
    /** Set for a file that a browser should save. */
    readonly fileName?: string,
  ) {}

  /** Waits for the first piece, so that an early failure is a refusal and not a broken file. */
  static async begin(
    mediaType: string,
    pieces: AsyncGenerator<string, void>,
    fileName: string,
  ): Promise<Download> {
    let first: IteratorResult<string, void> | undefined = await pieces.next();
    const resumed: AsyncIterableIterator<string> = {
      [Symbol.asyncIterator]: () => resumed,
      next: async () => {
        const result = first ?? (await pieces.next());
        first = undefined;
        return result;
      },
      return: () => pieces.return(),
    };
    return new Download(mediaType, resumed, fileName);
  }
}
