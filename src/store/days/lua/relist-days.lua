#!lua flags=allow-oom
-- Takes note of days that have appeared or vanished without Rollcall, or whose bookkeeping was lost.
-- KEYS and ARGV[1]: see named-days.lua.
--include named-days.lua
local shard, days = named_days(1, ARGV[1])
for _, target in ipairs(days) do
  local exists = redis.call('STRLEN', target.key) > 0
  if exists ~= (redis.call('ZSCORE', target.days, target.day) ~= false) then
    note_change(shard, target)
  elseif exists then
    list_day(shard, target)
    if not redis.call('ZSCORE', shard.changes, target.event .. ':' .. target.day) then count_change(shard, target) end
  end
end
