#!lua flags=allow-oom
-- Takes, renews or releases a lock, unless another holds it.
-- KEYS[1]: the lock. ARGV: the holder's token, and milliseconds to hold it for; 0 releases it.
-- Returns 1, or nil if it is another's.
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return nil end
if ARGV[2] == '0' then
  redis.call('DEL', KEYS[1])
else
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
end
return 1
