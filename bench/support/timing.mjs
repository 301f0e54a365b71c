import assert from 'node:assert/strict';

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}

export const median = (values) => percentile(values, 0.5);

export async function timed(work) {
  const start = performance.now();
  const answer = await work();
  return { answer, ms: performance.now() - start };
}

/**
 * Puts each question to every contender in turn, and fails unless all give one answer. Returns each
 * contender's median time. The first question only warms up.
 */
export async function race(questions, contenders) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (const question of questions) {
    let agreed;
    for (const [name, ask] of Object.entries(contenders)) {
      const { answer, ms } = await timed(() => ask(question));
      assert.notEqual(answer, undefined, `${name} gave no answer`);
      assert.deepEqual(answer, (agreed ??= answer), `${name} gave another answer`);
      times[name].push(ms);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values.slice(1))]));
}
