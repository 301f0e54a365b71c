// Every user has an account and a country, whose members are scattered over the ids.
import { numbersBelow } from './days.mjs';

const hashOf = (id, factor) => Math.imul(id, factor) >>> 0;
const hashColumn = (factor) => `(user_id::BIGINT * ${factor} % ${2 ** 32})`;

/** `indexOf` tells which of the values a user has, and `column` does the same in DuckDB. */
const traitOf = (name, size, { indexOf, sql }) => ({
  name,
  values: numbersBelow(size).map((index) => `${name}-${index}`),
  indexOf,
  column: `${sql}::INTEGER AS ${name}`,
});

const ACCOUNTS = 100_000;
const ZIPF_RATE = Math.log(ACCOUNTS + 1) / 2 ** 32;

/** Sizes follow Zipf's law. Of 10 million ids, the largest account has 600,000, and half of them under 18. */
export const ACCOUNT = traitOf('account', ACCOUNTS, {
  indexOf: (id) => Math.floor(Math.exp(hashOf(id, 0x9e3779b1) * ZIPF_RATE)) - 1,
  sql: `(floor(exp(${hashColumn(0x9e3779b1)} * ${ZIPF_RATE.toExponential()})) - 1)`,
});

const COUNTRIES = 200;

export const COUNTRY = traitOf('country', COUNTRIES, {
  indexOf: (id) => (hashOf(id, 0x85ebca6b) >>> 8) % COUNTRIES,
  sql: `((${hashColumn(0x85ebca6b)} >> 8) % ${COUNTRIES})`,
});
