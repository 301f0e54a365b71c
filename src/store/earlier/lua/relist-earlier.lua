#!lua flags=allow-oom
-- Keeps the lists true to an event's "seen earlier". Of its dropped days, only the first and last are needed.
-- KEYS: the shard's events, the event's dropped days, "seen earlier". ARGV: the event, the last day that is dropped.
local events, days, earlier = unpack(KEYS)
if redis.call('EXISTS', earlier) == 0 then return redis.call('DEL', days) end
redis.call('ZADD', events, 'NX', 0, ARGV[1])
if redis.call('EXISTS', days) == 0 then redis.call('ZADD', days, ARGV[2], ARGV[2]) end
redis.call('ZREMRANGEBYRANK', days, 1, -2)
