// What a team would write by hand, straight to Redis with no HTTP in between.
import { keyOf } from './days.mjs';

const COMMANDS_PER_PIPELINE = 10_000;

async function send(pipeline) {
  const replies = await pipeline.exec();
  for (const [error] of replies) if (error) throw error;
  return replies.map(([, reply]) => reply);
}

export async function countActive(redis, { days }) {
  const keys = days.map((day) => keyOf(day));
  const [, count] = await send(
    redis
      .pipeline()
      .bitop('OR', 'plain:union', ...keys)
      .bitcount('plain:union'),
  );
  return count;
}

export async function setBits(redis, key, ids) {
  for (let start = 0; start < ids.length; start += COMMANDS_PER_PIPELINE) {
    const pipeline = redis.pipeline();
    for (const id of ids.slice(start, start + COMMANDS_PER_PIPELINE)) pipeline.setbit(key, id, 1);
    await send(pipeline);
  }
}
