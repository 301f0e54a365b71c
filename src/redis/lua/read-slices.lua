#!lua flags=no-writes
-- Reads slices at one instant. KEYS: the bitmaps. ARGV: the first and the last byte to read of each.
local slices = {}
for index, key in ipairs(KEYS) do
  slices[index] = redis.call('GETRANGE', key, ARGV[2 * index - 1], ARGV[2 * index])
end
return slices
