#!lua
-- Sets the bits of users with string ids, each only if its offset is that user's.
-- KEYS[9...]: the hash that holds each offset's id. ARGV[6...]: the bit, field and id of each.
-- Returns what `set_bits` does; it refuses an offset that was erased or is another's.
--include open-day.lua
local shard, target = open_day()
if not shard then return nil end
local bits = {}
for index = 1, #KEYS - 8 do bits[index] = ARGV[3 + 3 * index] end

return set_bits(shard, target, bits, function(index)
  local hash, field, id = KEYS[8 + index], ARGV[4 + 3 * index], ARGV[5 + 3 * index]
  local owner = redis.call('HGET', hash, field)
  if not owner then redis.call('HSET', hash, field, id) end
  return not owner or owner == id
end)
