#!lua flags=no-writes
-- Returns a text with a 0 or a 1 for each day. Another program's event reads as empty.
-- KEYS: the shard's events, then the days. ARGV: a bit; the days' event, or nothing if it is known to be Rollcall's.
if ARGV[2] ~= '' and not redis.call('ZSCORE', KEYS[1], ARGV[2]) then return '' end
local bit, digits = ARGV[1], {}
for index = 2, #KEYS do digits[index - 1] = redis.call('GETBIT', KEYS[index], bit) == 1 and '1' or '0' end
return table.concat(digits)
