#!lua flags=allow-oom
-- Takes a trait from the users who are being erased, in all its digits at once.
-- KEYS: the fence, then the digits. ARGV: the users' bits.
-- Returns 1; or nil, having done nothing, if the digits have other names by now.
--include ../../erasure/lua/fence.lua
--include numbers.lua
local digits, bits = { unpack(KEYS, 2) }, {}
if redis.call('EXISTS', unpack(digits)) == 0 then return nil end
for position in pairs(fenced_among(KEYS[1], ARGV)) do bits[#bits + 1] = position end
set_numbers(digits, bits, {})
return 1
