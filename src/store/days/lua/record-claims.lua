#!lua
-- Sets the bits of users with string ids, each only if its offset is that user's.
-- KEYS[7...]: the hash that holds each offset's id. ARGV[5...]: the bit, field and id of each.
-- Returns the ids whose offsets were erased or are another's.
--include open-day.lua
local refused = {}
for index = 1, #KEYS - 6 do
  local hash, bit, field, id = KEYS[6 + index], unpack(ARGV, 2 + 3 * index, 4 + 3 * index)
  local owner = redis.call('HGET', hash, field)
  if not owner then redis.call('HSET', hash, field, id) end
  if not owner or owner == id then
    redis.call('SETBIT', target.key, bit, '1')
  else
    refused[#refused + 1] = id
  end
end
note_change(target)
return refused
