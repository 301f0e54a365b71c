-- Follows every change of a day, given as {event, day, key, days}. It raises the day's counter
-- above all others, withdraws the summaries that cover it, and keeps the event's list of days true.
-- KEYS[1] and KEYS[2] must be the shard's events and changes.
local function note_change(target)
  local top = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2] or 0
  redis.call('ZADD', KEYS[2], top + 1, target.event .. ':' .. target.day)
  redis.call('ZADD', KEYS[1], 'LT', target.day - 1, target.event)
  if redis.call('STRLEN', target.key) > 0 then
    redis.call('ZADD', target.days, target.day, target.day)
  else
    redis.call('ZREM', target.days, target.day)
  end
end
