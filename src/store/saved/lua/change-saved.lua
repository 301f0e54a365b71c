#!lua flags=allow-oom
-- Stores or deletes a definition, unless any has changed since the caller read them.
-- KEYS[1]: the saved segments. ARGV: the index as it was read, the new index, a name, its definition or nothing.
-- Returns 1, or nil if the index has changed.
if (redis.call('HGET', KEYS[1], '*') or '') ~= ARGV[1] then return nil end
redis.call('HSET', KEYS[1], '*', ARGV[2])
if ARGV[4] then
  redis.call('HSET', KEYS[1], ARGV[3], ARGV[4])
else
  redis.call('HDEL', KEYS[1], ARGV[3])
end
return 1
