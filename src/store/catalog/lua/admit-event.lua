-- KEYS[1]: the known events. ARGV: an event, and how many events there may be.
-- Returns 1 if the event is known now, or nil if there is no room for it.
-- With no `#!lua` line, a full Redis refuses only the SADD, so a write that has just filled it is still acknowledged.
if redis.call('SISMEMBER', KEYS[1], ARGV[1]) == 0 then
  if redis.call('SCARD', KEYS[1]) >= tonumber(ARGV[2]) then return nil end
  redis.call('SADD', KEYS[1], ARGV[1])
end
return 1
