#!lua
-- Merges a stretch of bytes into the day. ARGV[6]: where it starts. ARGV[7]: its bytes. Returns an empty string.
-- Under a lease, KEYS[9] and ARGV[8...] name it, and the reply is "r" if it has lapsed.
--include merge-bytes.lua
--include lease.lua
local shard, target = open_day()
if not shard then return nil end
if has_lapsed(KEYS[9], ARGV[8], ARGV[9]) then return 'r' end
merge_bytes(shard, target, ARGV[6], ARGV[7])
return ''
