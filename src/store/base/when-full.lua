--script addMembers flags=allow-oom
for _, member in ipairs(args.members) do redis.call('SADD', keys.set, member) end

--script raise flags=allow-oom
if tonumber(args.number) > (tonumber(redis.call('GET', keys.key)) or 0) then redis.call('SET', keys.key, args.number) end

--script replace flags=allow-oom
local current = redis.call('GET', keys.key)
if current ~= args.expected and (current or not args.orAbsent) then return 0 end
if args.value then redis.call('SET', keys.key, args.value) else redis.call('DEL', keys.key) end
return 1

--script countAndSet flags=allow-oom
redis.call('HINCRBY', keys.hash, args.counter, 1)
redis.call('HSET', keys.hash, unpack(args.fields))
