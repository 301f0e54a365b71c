#!lua flags=no-writes
-- KEYS: an event's lists of days. ARGV[1]: a day. Returns each list's days from that one on.
local days = {}
for _, list in ipairs(KEYS) do
  for _, member in ipairs(redis.call('ZRANGE', list, ARGV[1], '+inf', 'BYSCORE')) do
    local day = tonumber(string.match(member, '^[^:]+'))
    if day ~= days[#days] then days[#days + 1] = day end
  end
end
return days
