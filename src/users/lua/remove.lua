#!lua flags=allow-oom
-- Removes fields that still hold the given values.
-- KEYS: hashes. ARGV: a field for each, then a value for each.
-- Returns the values that the fields held.
local values = {}
for index, key in ipairs(KEYS) do
  values[index] = redis.call('HGET', key, ARGV[index])
  if values[index] == ARGV[#KEYS + index] then redis.call('HDEL', key, ARGV[index]) end
end
return values
