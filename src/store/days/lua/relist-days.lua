#!lua flags=allow-oom
-- Takes note of days that have appeared or vanished without Rollcall, or whose bookkeeping was lost.
-- Summaries stay in use, until a repair has compared them with the days and replaced them.
-- KEYS and ARGV[1]: see named-days.lua.
--include named-days.lua
local shard, days = named_days(KEYS, 1, ARGV[1])
for _, target in ipairs(days) do
  local exists = redis.call('STRLEN', target.key) > 0
  local was_listed = redis.call('ZSCORE', target.days, target.day) ~= false
  local has_counter = redis.call('ZSCORE', shard.changes, target.event .. ':' .. target.day)
  list_day(shard, target)
  if exists ~= was_listed or (exists and not has_counter) then count_change(shard, target) end
end
