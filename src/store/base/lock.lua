--script hold flags=allow-oom
-- args.action is "take", "renew" or "release".
-- Returns 1; or 0 if the lock is not free to take, or not the holder's any more.
local holder = redis.call('GET', keys.lock)
if holder ~= args.token and (holder or args.action ~= 'take') then
  -- If Redis's clock was set back, a killed holder's lock would otherwise last for as long again.
  redis.call('PEXPIRE', keys.lock, args.ttl, 'LT')
  return 0
end
if args.action == 'release' then
  redis.call('DEL', keys.lock)
else
  redis.call('SET', keys.lock, args.token, 'PX', args.ttl)
end
return 1
