#!lua flags=allow-oom
-- Writes a shard's lost record of a trait again, if any of these digits is there.
-- KEYS: the shard's traits, then the digits. ARGV: the trait's id, and its record with any length.
--include record.lua
local bytes
for index = 2, #KEYS do
  local length = redis.call('STRLEN', KEYS[index])
  -- The digits differ in length only while they are being lengthened, and nobody has a value up there yet.
  if length > 0 then bytes = math.min(bytes or length, length) end
end
if bytes then redis.call('HSETNX', KEYS[1], ARGV[1], with_bytes(ARGV[2], bytes)) end
