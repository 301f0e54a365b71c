import { chisquare, normal } from 'jstat';
import { sumOf } from '../../../lists';

/** Some users, and how many of them reached a goal. */
export interface Sample {
  users: number;
  converted: number;
}

export type Interval = [low: number, high: number];

const SIGNIFICANCE = 0.05;
/** So many standard deviations to each side hold 95% of a normal distribution. */
const Z = normal.inv(1 - SIGNIFICANCE / 2, 0, 1);
/** Below this, the normal and chi-squared distributions are too far from those of counts. */
const MIN_EXPECTED_COUNT = 5;

export const rateOf = ({ users, converted }: Sample): number => converted / users;

/** Wilson's score interval for the rate of a sample that has users. */
export function wilsonInterval({ users, converted }: Sample): Interval {
  const centre = converted + Z ** 2 / 2;
  const reach = Z * Math.sqrt((converted * (users - converted)) / users + Z ** 2 / 4);
  const scale = users + Z ** 2;
  // Rounding would leave the ends a hair from 0 and 1, on either side.
  return [converted === 0 ? 0 : (centre - reach) / scale, converted === users ? 1 : (centre + reach) / scale];
}

/** One rate minus another, with Newcombe's hybrid score interval. Both samples must have users. */
export function differenceOf(sample: Sample, base: Sample): { difference: number; interval: Interval } {
  const [rate, [low, high]] = [rateOf(sample), wilsonInterval(sample)];
  const [baseRate, [baseLow, baseHigh]] = [rateOf(base), wilsonInterval(base)];
  const difference = rate - baseRate;
  return {
    difference,
    interval: [
      difference - Math.hypot(rate - low, baseHigh - baseRate),
      difference + Math.hypot(high - rate, baseRate - baseLow),
    ],
  };
}

/** The p-value of the two-sided pooled z-test of two rates. Null if there are too few users for it. */
export function pValueOfDifference(sample: Sample, base: Sample): number | null {
  const [users, converted] = [sample.users + base.users, sample.converted + base.converted];
  const leastExpected = (Math.min(sample.users, base.users) * Math.min(converted, users - converted)) / users;
  if (users === 0 || leastExpected < MIN_EXPECTED_COUNT) return null;
  const pooled = converted / users;
  const deviation = Math.sqrt(pooled * (1 - pooled) * (1 / sample.users + 1 / base.users));
  return 2 * normalTail(Math.abs(rateOf(sample) - rateOf(base)) / deviation);
}

/** The share of a normal distribution that lies more than `z` standard deviations above its mean. */
function normalTail(z: number): number {
  if (z < 5) return normal.cdf(-z, 0, 1);
  // Further out the library loses digits, and from 8.3 it gives 0. Laplace's continued fraction does neither.
  let fraction = z;
  for (let term = 20; term > 0; term--) fraction = z + term / fraction;
  return normal.pdf(z, 0, 1) / fraction;
}

/**
 * Which of several tests are significant, by Holm's method: the smallest p-value must pass 5% divided by the
 * number of tests, the next 5% divided by one fewer, and so on until one fails. A test without a p-value fails.
 */
export function significantByHolm(pValues: readonly (number | null)[]): boolean[] {
  const ascending = pValues.map((pValue) => pValue ?? 1).sort((a, b) => a - b);
  const firstFailure = ascending.find((pValue, rank) => pValue > SIGNIFICANCE / (ascending.length - rank));
  return pValues.map((pValue) => (pValue ?? 1) < (firstFailure ?? 1));
}

/** The p-value of the chi-squared test that some sizes come from an even split. Null if there are too few for it. */
export function pValueOfEvenSplit(sizes: readonly number[]): number | null {
  const expected = sumOf(sizes) / sizes.length;
  if (sizes.length < 2 || expected < MIN_EXPECTED_COUNT) return null;
  return 1 - chisquare.cdf(sumOf(sizes.map((size) => (size - expected) ** 2 / expected)), sizes.length - 1);
}
