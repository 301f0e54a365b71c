#!lua flags=allow-oom
-- KEYS[1]: the fence. ARGV: this erasure's token, how many bits the fence may hold, then the bits.
-- Returns each bit's token, which is an earlier erasure's if that is under way; nil if there is no room.
if redis.call('HLEN', KEYS[1]) + #ARGV - 2 > tonumber(ARGV[2]) then return nil end
for index = 3, #ARGV do redis.call('HSETNX', KEYS[1], ARGV[index], ARGV[1]) end
return redis.call('HMGET', KEYS[1], unpack(ARGV, 3))
