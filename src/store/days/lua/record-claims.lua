#!lua
-- Sets the bits of users with string ids, each only if its offset is that user's.
-- KEYS[9...]: the hashes that hold the offsets' ids. ARGV[6]: JSON of the users' claims, with their bits.
-- Returns what `set_bits` does.
--include open-day.lua
--include claims.lua
local shard, target = open_day()
if not shard then return nil end
local claims = cjson.decode(ARGV[6])
return set_bits(shard, target, claims.bits, claim_offsets(claims, 8))
