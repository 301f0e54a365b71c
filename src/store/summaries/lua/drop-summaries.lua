#!lua flags=allow-oom
-- Deletes those of an event's summaries that are withdrawn or in no list, and all once it has no day.
-- KEYS: the shard's events, the event's days and summaries, then each summary.
-- ARGV: the event, then each summary's last day.
local valid = redis.call('EXISTS', KEYS[2]) == 1 and tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) or -math.huge
for index = 2, #ARGV do
  if tonumber(ARGV[index]) > valid or not redis.call('ZSCORE', KEYS[3], ARGV[index]) then
    redis.call('UNLINK', KEYS[index + 2])
    redis.call('ZREM', KEYS[3], ARGV[index])
  end
end
