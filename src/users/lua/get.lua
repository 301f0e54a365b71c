#!lua flags=no-writes
-- KEYS: hashes. ARGV: a field for each.
-- Returns the values, with nil for a missing one.
local values = {}
for index, key in ipairs(KEYS) do values[index] = redis.call('HGET', key, ARGV[index]) end
return values
