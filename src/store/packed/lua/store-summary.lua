#!lua
-- Stores a piece of a summary, unless the event's packed days have changed since they were read.
-- KEYS: the shard's unsummarised, the event's summaries. ARGV: the event, its counter when the days were read;
-- then the piece's field and value, or nothing to say that all are stored.
-- Returns 1, or 0 if the days have changed.
if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
if ARGV[3] then redis.call('HSET', KEYS[2], ARGV[3], ARGV[4]) else redis.call('HDEL', KEYS[1], ARGV[1]) end
return 1
