--include note-change.lua

-- Reads a script's days of one event. Its keys, from `first_key` on, are the shard's events and changes, the event's
-- list of days, then each day's own. `json` is {event, isOwn, days}.
-- Returns the shard and the days, of which there are none if the event is another program's.
local function named_days(keys, first_key, json)
  local shard, named, days = { events = keys[first_key], changes = keys[first_key + 1] }, cjson.decode(json), {}
  if not named.isOwn and not redis.call('ZSCORE', shard.events, named.event) then return shard, days end
  for index, day in ipairs(named.days) do
    days[index] = { event = named.event, day = day, days = keys[first_key + 2], key = keys[first_key + 2 + index] }
  end
  return shard, days
end
