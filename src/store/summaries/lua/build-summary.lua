#!lua
-- Builds the union of all an event's days up to one, from the summary before it and the days since.
-- KEYS: the shard's events, the event's days and summaries, the new summary, then its sources.
-- ARGV: the event, the new summary's last day, the earlier one's or nothing, the days with commas.
-- Returns 1; or nil, if the history is no longer as the caller saw it.
--include find-history.lua
--include ../../../evaluator/lua/fold.lua
local event, through = ARGV[1], tonumber(ARGV[2])
local earlier, days = find_history(KEYS[1], KEYS[2], KEYS[3], event, through + 1)
if (earlier or '') ~= ARGV[3] or table.concat(days, ',') ~= ARGV[4] then return nil end
-- Raising the event's score must not make a withdrawn summary valid again.
if redis.call('ZCOUNT', KEYS[3], earlier and '(' .. earlier or '-inf', through) > 0 then return nil end
if earlier and redis.call('EXISTS', KEYS[5]) == 0 then
  redis.call('ZADD', KEYS[1], 'LT', earlier - 1, event)
  return nil
end

fold('OR', KEYS[4], { unpack(KEYS, 5) })
redis.call('ZADD', KEYS[3], through, through)
redis.call('ZADD', KEYS[1], 'GT', through, event)
return 1
