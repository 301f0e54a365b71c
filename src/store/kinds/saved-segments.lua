--script change flags=allow-oom
-- Stores a definition, or with none deletes it. Returns 1; or 0, having done nothing, if the index is not as it was read.
if (redis.call('HGET', keys.saved, '*') or '') ~= args.indexAsRead then return 0 end
redis.call('HSET', keys.saved, '*', args.index)
if args.definition then
  redis.call('HSET', keys.saved, args.name, args.definition)
else
  redis.call('HDEL', keys.saved, args.name)
end
return 1
