#!lua flags=allow-oom
-- Clears users from days. Summaries stay valid, since the same erasure clears the users from them.
-- KEYS: the fence, then as in named-days.lua. ARGV: JSON of the bits, and of the days.
-- Returns how many of the days are done.
--include named-days.lua
--include ../../erasure/lua/sweep.lua
local shard, days = named_days(KEYS, 2, ARGV[2])
local keys = {}
for index, target in ipairs(days) do keys[index] = target.key end

return sweep(KEYS[1], ARGV[1], keys, function(index)
  local target = days[index]
  count_change(shard, target)
  if delete_if_empty(target.key) then redis.call('ZREM', target.days, target.day) end
end)
