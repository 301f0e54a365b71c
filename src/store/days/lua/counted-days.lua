#!lua flags=no-writes
-- Whether an event is listed, and each of its listed days has a counter.
-- KEYS: the shard's events and changes, the event's days. ARGV[1]: the event.
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end
for _, day in ipairs(redis.call('ZRANGE', KEYS[3], 0, -1)) do
  if not redis.call('ZSCORE', KEYS[2], ARGV[1] .. ':' .. day) then return 0 end
end
return 1
