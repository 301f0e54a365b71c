#!lua flags=allow-oom
-- Deletes those of an event's summaries that a change has withdrawn.
-- KEYS: the shard's events, the event's summaries, then each summary.
-- ARGV: the event, then each summary's last day.
local valid = tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) or 0
for index = 2, #ARGV do
  if tonumber(ARGV[index]) > valid then
    redis.call('UNLINK', KEYS[index + 1])
    redis.call('ZREM', KEYS[2], ARGV[index])
  end
end
