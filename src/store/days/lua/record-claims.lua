#!lua
-- Sets the bits of users with string ids, each only if its offset is that user's.
-- KEYS[9...]: the hashes that hold the offsets' ids.
-- ARGV[6]: JSON of the users' bits, fields and ids, and of how many users in a row each hash holds.
-- Returns what `set_bits` does; it refuses an offset that was erased or is another's.
--include open-day.lua
local shard, target = open_day()
if not shard then return nil end
local claims, is_refused, done = cjson.decode(ARGV[6]), {}, 0

for run, count in ipairs(claims.counts) do
  local hash = KEYS[8 + run]
  for position, owner in ipairs(redis.call('HMGET', hash, unpack(claims.fields, done + 1, done + count))) do
    local field, id = claims.fields[done + position], claims.ids[done + position]
    -- After a failover, two users of one script may propose the same offset.
    if not owner and redis.call('HSETNX', hash, field, id) == 0 then owner = redis.call('HGET', hash, field) end
    if owner and owner ~= id then is_refused[done + position] = true end
  end
  done = done + count
end
return set_bits(shard, target, claims.bits, function(index) return not is_refused[index] end)
