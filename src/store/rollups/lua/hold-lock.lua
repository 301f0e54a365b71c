#!lua flags=allow-oom
-- KEYS[1]: a lock. ARGV: "take", "renew" or "release", the holder's token, and milliseconds to hold it for.
-- Returns 1; or nil if the lock is not free to take, or not the holder's any more.
local action, token, lease = ARGV[1], ARGV[2], ARGV[3]
local holder = redis.call('GET', KEYS[1])
if holder ~= token and (holder or action ~= 'take') then
  -- If Redis's clock was set back, a killed holder's lease would otherwise last for as long again.
  redis.call('PEXPIRE', KEYS[1], lease, 'LT')
  return nil
end
if action == 'release' then
  redis.call('DEL', KEYS[1])
else
  redis.call('SET', KEYS[1], token, 'PX', lease)
end
return 1
