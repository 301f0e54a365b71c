#!lua flags=no-writes
-- Returns the length of each day. Another program's event reads as empty.
-- KEYS: the shard's events, then the days. ARGV[1]: JSON of each day's event, or nothing if it is known to be Rollcall's.
local is_own, lengths = { [''] = true }, {}
for index, event in ipairs(cjson.decode(ARGV[1])) do
  if is_own[event] == nil then is_own[event] = redis.call('ZSCORE', KEYS[1], event) ~= false end
  lengths[index] = is_own[event] and redis.call('STRLEN', KEYS[index + 1]) or 0
end
return lengths
