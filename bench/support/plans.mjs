// Every user has one of five plans, scattered over the ids.
import { numbersBelow } from './days.mjs';

export const PLANS = numbersBelow(5);

export const planOf = (id) => (Math.imul(id, 0x9e3779b1) >>> 16) % PLANS.length;

/** `planOf` as a column for DuckDB. */
export const PLAN_COLUMN = `((user_id::BIGINT * ${0x9e3779b1} % ${2 ** 32} >> 16) % ${PLANS.length})::UTINYINT AS plan`;

export async function setPlans(api, ids) {
  for (const plan of PLANS) {
    const members = ids.filter((id) => planOf(id) === plan);
    await api.setTraits(members, { plan });
  }
}
