#!lua flags=allow-oom
-- The moment at which users are erased: clears their bits in the days that changed since the
-- sweep and in the rollups, and marks their offsets in the dictionary as erased.
-- KEYS, after the days: the rollups, then the hash of each offset.
-- ARGV[3]: the counter up to which changes were swept. ARGV[4]: the number of rollups.
-- ARGV[5...]: the field of each offset.
-- Returns 1; or nil, having done nothing, if a day changed that is not among those named.
--include ../../store/days/lua/own-days.lua
--include ../../store/days/lua/clear.lua
local is_named = {}
for _, target in ipairs(named) do is_named[target.event .. ':' .. target.day] = true end
for _, changed in ipairs(redis.call('ZRANGE', KEYS[2], '(' .. ARGV[3], '+inf', 'BYSCORE')) do
  if not is_named[changed] then return nil end
end

clear_days()
local last_day_key = 2 * #named + 2
local last_rollup = last_day_key + ARGV[4]
for index = last_day_key + 1, last_rollup do clear(KEYS[index]) end
for index = 1, #KEYS - last_rollup do redis.call('HSET', KEYS[last_rollup + index], ARGV[4 + index], '') end
return 1
