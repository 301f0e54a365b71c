--script readTogether flags=no-writes
-- Reads a slice of each bitmap at one instant.
local slices = {}
for index, key in ipairs(keys.bitmaps) do
  slices[index] = redis.call('GETRANGE', key, args.firstBytes[index], args.lastBytes[index])
end
return slices
