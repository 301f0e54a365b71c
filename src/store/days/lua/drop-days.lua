#!lua flags=allow-oom
-- Deletes days. KEYS and ARGV[1]: see named-days.lua.
--include named-days.lua
local shard, days = named_days(KEYS, 1, ARGV[1])
for _, target in ipairs(days) do
  if redis.call('STRLEN', target.key) > 0 or redis.call('ZSCORE', target.days, target.day) then
    redis.call('UNLINK', target.key)
    note_change(shard, target)
  end
end
