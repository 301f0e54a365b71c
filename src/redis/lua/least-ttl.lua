#!lua flags=no-writes
-- Returns the milliseconds until the first of KEYS expires, or -1 if none will.
local least = -1
for _, key in ipairs(KEYS) do
  local ttl = redis.call('PTTL', key)
  if ttl >= 0 and (least < 0 or ttl < least) then least = ttl end
end
return least
