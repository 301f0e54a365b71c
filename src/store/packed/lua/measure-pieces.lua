#!lua flags=no-writes
-- KEYS[1]: a hash of pieces. ARGV: some of its fields. Returns the sum of their lengths.
local bytes = 0
for _, field in ipairs(ARGV) do bytes = bytes + redis.call('HSTRLEN', KEYS[1], field) end
return bytes
