#!lua flags=allow-oom
-- Raises the counter KEYS[1] to ARGV[1], unless it is there already.
if (tonumber(redis.call('GET', KEYS[1])) or 0) < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], ARGV[1]) end
