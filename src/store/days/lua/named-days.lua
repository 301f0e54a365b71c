--include note-change.lua
-- Reads a script's list of days. Its keys, from `first_key` on, are the shard's events and changes,
-- then for each day its event's days and its own key. `json` has {event, day, isOwn} for each.
-- Returns the shard and the days.
local function named_days(keys, first_key, json)
  local shard, days = { events = keys[first_key], changes = keys[first_key + 1] }, cjson.decode(json)
  for index, target in ipairs(days) do
    target.days, target.key = keys[first_key + 2 * index], keys[first_key + 2 * index + 1]
    target.isOwn = target.isOwn or redis.call('ZSCORE', shard.events, target.event) ~= false
  end
  return shard, days
end
