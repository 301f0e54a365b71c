#!lua
-- Claims offsets, and counts that as one more step of a lease.
-- KEYS: the format's copy, the fence, the shard's leases, then the hashes that hold the offsets' ids.
-- ARGV: the format record, 1 if just admitted, JSON of the claims, seconds to live, the lease's token and its steps.
-- Returns 1; 0 if the lease has lapsed or an offset is refused; nil if the write must be admitted first.
--include ../../format/lua/may-write.lua
--include claims.lua
--include lease.lua
if not may_write(KEYS[1], ARGV[1], ARGV[2] == '1') then return nil end
if has_lapsed(KEYS[3], ARGV[5], ARGV[6]) or next(claim_offsets(cjson.decode(ARGV[3]), 3)) then return 0 end
redis.call('HINCRBY', KEYS[3], ARGV[5], 1)
redis.call('EXPIRE', KEYS[3], ARGV[4])
return 1
