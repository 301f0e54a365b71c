// eslint-disable-next-line @typescript-eslint/no-require-imports -- An import cannot leave src, and a bundle has no file to read.
export const VERSION = (require('../../package.json') as { version: string }).version;
