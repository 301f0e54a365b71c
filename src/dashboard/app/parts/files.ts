/** The browser reads the file some time after the click. */
const FILE_LIFETIME_MS = 60_000;

const MAX_NAME_LETTERS = 80;

/** Saves a file that is already whole, so a broken connection leaves no short one. It is named for its subject. */
export function saveFile(file: Blob, subject: string, extension: string): void {
  const words = subject.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ['rollcall'];
  const name = Array.from(words.join('-')).slice(0, MAX_NAME_LETTERS).join('');
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), FILE_LIFETIME_MS);
}
