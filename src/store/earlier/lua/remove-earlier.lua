#!lua flags=allow-oom
-- Deletes an event's "seen earlier" if all the days that it stands for lie in a range.
-- KEYS: the event's dropped days, "seen earlier". ARGV: the range's first and last day.
local within = redis.call('ZCOUNT', KEYS[1], ARGV[1], ARGV[2])
if within > 0 and within == redis.call('ZCARD', KEYS[1]) then redis.call('UNLINK', KEYS[1], KEYS[2]) end
