#!lua flags=allow-oom
-- KEYS[1]: the format record. ARGV: what it was read as, or nothing; what it is to be.
-- Returns 1, or nil if another replica has changed it meanwhile.
local current = redis.call('GET', KEYS[1])
if current and current ~= ARGV[1] then return nil end
redis.call('SET', KEYS[1], ARGV[2])
return 1
