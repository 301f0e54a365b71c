#!lua flags=no-writes
-- KEYS: the lists of days of some events. ARGV: how many lists each event has, and a day.
-- Returns each event's first and last day from that one on, with nil for an event that has none.
local lists_per_event, spans = tonumber(ARGV[1]), {}
for index, list in ipairs(KEYS) do
  local event = math.ceil(index / lists_per_event)
  local span = spans[event] or false
  local first = redis.call('ZRANGE', list, ARGV[2], '+inf', 'BYSCORE', 'LIMIT', 0, 1, 'WITHSCORES')[2]
  if first then
    local last = redis.call('ZRANGE', list, -1, -1, 'WITHSCORES')[2]
    span = span or { math.huge, -math.huge }
    span[1], span[2] = math.min(span[1], tonumber(first)), math.max(span[2], tonumber(last))
  end
  spans[event] = span
end
return spans
