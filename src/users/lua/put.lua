#!lua
-- Sets fields that are not set yet.
-- KEYS: hashes. ARGV: a field for each, then a value for each.
-- Returns the values that the fields hold now.
local values = {}
for index, key in ipairs(KEYS) do
  local field, value = ARGV[index], ARGV[#KEYS + index]
  values[index] = redis.call('HSETNX', key, field, value) == 1 and value or redis.call('HGET', key, field)
end
return values
