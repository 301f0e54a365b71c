#!lua flags=no-writes
-- KEYS: the days of some events.
-- Returns the first and last day of each, with nil for an event that has none.
local spans = {}
for index, days in ipairs(KEYS) do
  local first = redis.call('ZRANGE', days, 0, 0)[1]
  spans[index] = first and { tonumber(first), tonumber(redis.call('ZRANGE', days, -1, -1)[1]) } or false
end
return spans
