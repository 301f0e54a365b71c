#!lua flags=no-writes
-- KEYS: an event's pieces, and their index. ARGV: a first and a last day.
-- Returns the fields of those days' pieces as one text, which is far quicker to receive than a list.
local stored, fields = redis.call('HLEN', KEYS[1]), {}
if stored == 0 then return '' end
if stored == redis.call('ZCARD', KEYS[2]) then
  fields = redis.call('ZRANGE', KEYS[2], ARGV[1], ARGV[2], 'BYSCORE')
else
  -- The index is lost until the next repair, and the days must not read as empty meanwhile.
  for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
    local day = tonumber(string.match(field, '^[^:]+'))
    if day >= tonumber(ARGV[1]) and day <= tonumber(ARGV[2]) then fields[#fields + 1] = field end
  end
end
return table.concat(fields, ' ')
