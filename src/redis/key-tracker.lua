--script leastTtl flags=no-writes
-- Returns the milliseconds until the first of the keys expires, or -1 if none will.
local least = -1
for _, key in ipairs(keys.watched) do
  local ttl = redis.call('PTTL', key)
  if ttl >= 0 and (least < 0 or ttl < least) then least = ttl end
end
return least
