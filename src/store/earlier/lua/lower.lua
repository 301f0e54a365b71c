#!lua flags=allow-oom
-- KEYS[1]: the first kept day. ARGV: what it was read as; an earlier day, or nothing if all days are kept.
-- It changes nothing if another replica has moved the day meanwhile.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return end
if ARGV[2] then redis.call('SET', KEYS[1], ARGV[2]) else redis.call('DEL', KEYS[1]) end
