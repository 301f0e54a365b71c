-- Notes that bits of a day, given as {event, day}, have moved from one kind of storage to another.
-- It is noted for the day's block of 32 days, which keeps the list short. See ../moves.ts.
local function note_move(moves_key, target)
  local top = redis.call('ZRANGE', moves_key, -1, -1, 'WITHSCORES')[2] or 0
  local block = string.format('%d', math.floor(target.day / 32))
  redis.call('ZADD', moves_key, string.format('%d', top + 1), block .. ':' .. target.event)
end
