#!lua flags=no-writes
-- Reads the length of days, or one bit of each. Another program's event reads as empty.
-- KEYS: the shard's events, then the days.
-- ARGV[1]: the bit, or -1 for lengths. ARGV[2...]: each day's event, or nothing if it is adopted.
local bit, is_own, values = ARGV[1], { [''] = true }, {}
for index = 2, #KEYS do
  local event = ARGV[index]
  if is_own[event] == nil then is_own[event] = redis.call('ZSCORE', KEYS[1], event) ~= false end
  if not is_own[event] then
    values[index - 1] = 0
  elseif bit == '-1' then
    values[index - 1] = redis.call('STRLEN', KEYS[index])
  else
    values[index - 1] = redis.call('GETBIT', KEYS[index], bit)
  end
end
return values
