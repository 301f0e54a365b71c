-- A shard is given as {events, changes}, and a day as {event, day, key, days}; all but event and day are keys.

-- Raises a day's counter above all others, which outdates the rollups that cover it.
local function count_change(shard, target)
  shard.counter = (shard.counter or redis.call('ZRANGE', shard.changes, -1, -1, 'WITHSCORES')[2] or 0) + 1
  redis.call('ZADD', shard.changes, string.format('%d', shard.counter), target.event .. ':' .. target.day)
end

-- Keeps the lists of events and days true to a day's key.
local function list_day(shard, target)
  if redis.call('STRLEN', target.key) == 0 then return redis.call('ZREM', target.days, target.day) end
  -- An event that was not listed has no summary that can be trusted.
  redis.call('ZADD', shard.events, 'NX', 0, target.event)
  redis.call('ZADD', target.days, target.day, target.day)
end

-- Follows every change of a day that its summaries do not have, and withdraws them.
local function note_change(shard, target)
  count_change(shard, target)
  list_day(shard, target)
  redis.call('ZADD', shard.events, 'XX', 'LT', target.day - 1, target.event)
end
