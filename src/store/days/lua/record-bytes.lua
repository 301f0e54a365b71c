#!lua
-- Merges a stretch of bytes into the day. ARGV[6]: where it starts. ARGV[7]: its bytes.
-- Returns an empty string.
--include merge-bytes.lua
local shard, target = open_day()
if not shard then return nil end
merge_bytes(shard, target, ARGV[6], ARGV[7])
return ''
