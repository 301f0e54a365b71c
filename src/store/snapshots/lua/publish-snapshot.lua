#!lua flags=allow-oom
-- Puts a finished draft in the snapshot's place, without the users who were erased during the build.
-- KEYS: the shard's snapshots, the build, its draft, the snapshot.
-- ARGV: the name, the builder's token, the draft's length, the stamp.
-- Returns 1; or nil if the build is no longer this builder's, its draft is lost, or too many were erased.
local MAX_ERASED = 10000
local build, draft, snapshot, length = KEYS[2], KEYS[3], KEYS[4], tonumber(ARGV[3])
if redis.call('LINDEX', build, 0) ~= ARGV[2] or redis.call('STRLEN', draft) ~= length then return nil end
if redis.call('LLEN', build) > MAX_ERASED then return nil end

for _, position in ipairs(redis.call('LRANGE', build, 1, -1)) do
  if tonumber(position) < 8 * length then redis.call('SETBIT', draft, position, '0') end
end
redis.call('DEL', build, snapshot)
if length > 0 then
  redis.call('RENAME', draft, snapshot)
  redis.call('PERSIST', snapshot)
end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[4])
return 1
