#!lua flags=allow-oom
-- Forgets an event of which nothing is left.
-- KEYS: the shard's events, the event's days and its summaries. ARGV[1]: the event.
if redis.call('EXISTS', KEYS[2], KEYS[3]) == 0 then redis.call('ZREM', KEYS[1], ARGV[1]) end
