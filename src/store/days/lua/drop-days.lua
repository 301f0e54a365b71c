#!lua flags=allow-oom
-- Deletes days.
--include own-days.lua
for _, target in ipairs(own_days) do
  if redis.call('STRLEN', target.key) > 0 or redis.call('ZSCORE', target.days, target.day) then
    redis.call('UNLINK', target.key)
    note_change(target)
  end
end
