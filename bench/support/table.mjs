// Results are printed as the rows of a Markdown table, each as soon as it is known.
const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const ms = (value) => `${figure(value)} ms`;
export const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;
export const perSecond = (value) => `${figure(value)}/s`;

export function printHeading(title) {
  console.log(`\n### ${title}\n\n| Work | Rollcall | Beside | Result |\n|---|---|---|---|`);
}

export function printRow({ work, rollcall = '', beside = '', result, unit = 'x' }) {
  const cells = [work, rollcall, beside, result === undefined ? '' : figure(result) + unit];
  console.log(`| ${cells.join(' | ')} |`);
}
