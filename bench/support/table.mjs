// Results are printed as the rows of a Markdown table, each as soon as it is known.
const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const ms = (value) => `${figure(value)} ms`;
export const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;
export const perSecond = (value) => `${figure(value)}/s`;

export function printHeading(title) {
  console.log(`\n### ${title}\n\n| Work | Rollcall | Beside | Result | Target |\n|---|---|---|---|---|`);
}

export function printRow({ work, rollcall = '', beside = '', result, unit = 'x', atLeast, atMost }) {
  const bound = atLeast ?? atMost;
  const isMet = atLeast === undefined ? result <= atMost : result >= atLeast;
  const target = bound && `${atLeast ? '≥' : '≤'} ${figure(bound)}${unit}: ${isMet ? 'met' : '**missed**'}`;
  const cells = [work, rollcall, beside, result === undefined ? '' : figure(result) + unit, target ?? ''];
  console.log(`| ${cells.join(' | ')} |`);
}
