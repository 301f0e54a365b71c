-- The start of each script that works on a list of days.
-- KEYS: the shard's events and changes, then for each day its event's days and its own key.
-- ARGV[1]: JSON, {event, day, isAdopted} for each day.
--include note-change.lua
local named, own_days = cjson.decode(ARGV[1]), {}
for index, target in ipairs(named) do
  if target.isAdopted or redis.call('ZSCORE', KEYS[1], target.event) then
    target.days, target.key = KEYS[2 * index + 1], KEYS[2 * index + 2]
    own_days[#own_days + 1] = target
  end
end
