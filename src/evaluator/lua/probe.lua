#!lua flags=no-writes
-- Reads the same bits of some keys.
-- KEYS: the sources. ARGV: the least length of each, then the positions of up to 1,000 bits.
-- Returns for each key a string with a 0 or 1 for each bit; nil if a source has become shorter.
local reads = {}
for index = #KEYS + 1, #ARGV do
  reads[#reads + 1], reads[#reads + 2], reads[#reads + 3] = 'GET', 'u1', ARGV[index]
end

local digits = {}
for index, key in ipairs(KEYS) do
  if redis.call('STRLEN', key) < tonumber(ARGV[index]) then return nil end
  digits[index] = table.concat(redis.call('BITFIELD_RO', key, unpack(reads)))
end
return digits
