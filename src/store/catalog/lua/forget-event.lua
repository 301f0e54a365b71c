#!lua flags=allow-oom
-- Forgets an event of which nothing is left.
-- KEYS: the shard's events, the event's summaries, then its lists of days. ARGV[1]: the event.
if redis.call('EXISTS', unpack(KEYS, 2)) == 0 then redis.call('ZREM', KEYS[1], ARGV[1]) end
