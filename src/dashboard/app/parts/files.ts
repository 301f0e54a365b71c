/** The browser reads the file some time after the click. */
const FILE_LIFETIME_MS = 60_000;

/** A long name loses its middle, since its end says which group or filter it is about. */
const KEPT_LETTERS = { first: 44, last: 36 };

/**
 * Saves a file that is already whole, so a broken connection leaves no short one. It is named for its subject.
 * Words cannot say everything about its question, so the name ends in a short hash of that.
 */
export function saveFile(file: Blob, subject: string, question: unknown, extension: string): void {
  const words = subject.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? ['rollcall'];
  const letters = Array.from(words.join('-'));
  letters.splice(KEPT_LETTERS.first, letters.length - KEPT_LETTERS.first - KEPT_LETTERS.last);
  const href = URL.createObjectURL(file);
  const download = `${letters.join('')}-${hashOf(JSON.stringify(question))}.${extension}`;
  Object.assign(document.createElement('a'), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), FILE_LIFETIME_MS);
}

/** The browser's own hashes exist only on pages that are served over TLS or from localhost. */
function hashOf(text: string): string {
  const hash = Array.from(text).reduce((sum, letter) => Math.imul(sum ^ letter.codePointAt(0)!, 16777619), 1);
  return (hash >>> 0).toString(36).padStart(5, '0').slice(-5);
}
