--include expiry.lua

--script prolong flags=allow-oom
for index, key in ipairs(keys.spans) do keep_for(key, args.lifetimes[index]) end

--script want flags=allow-oom
redis.call('SET', keys.wanted, 1, 'PX', args.lifetime)

--script measure flags=no-writes
local lengths = {}
for index, key in ipairs(keys.spans) do lengths[index] = redis.call('STRLEN', key) end
return lengths
