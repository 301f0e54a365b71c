#!lua flags=allow-oom
-- KEYS[1]: the first kept day. ARGV[1]: a day, which is stored if it is later.
if tonumber(ARGV[1]) > (tonumber(redis.call('GET', KEYS[1])) or 0) then redis.call('SET', KEYS[1], ARGV[1]) end
