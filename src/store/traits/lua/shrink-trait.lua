#!lua flags=allow-oom
-- Gives back the memory of a trait's digits where their end, or all of them, holds nobody.
-- KEYS: the shard's traits, then the digits. ARGV: the trait's id, its record as it was read, the digits' length.
--include ../../erasure/lua/shrink.lua
--include numbers.lua
--include record.lua
local digits, bytes = { unpack(KEYS, 2) }, tonumber(ARGV[3])
if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] or not are_whole(digits, bytes) then return end
bytes = shrink(digits, bytes) or bytes
if has_bits(digits, 0, -1) then
  redis.call('HSET', KEYS[1], ARGV[1], with_bytes(ARGV[2], bytes))
else
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('UNLINK', unpack(digits))
end
