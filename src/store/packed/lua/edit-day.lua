#!lua flags=allow-oom
-- Takes users out of a packed day. KEYS and ARGV: see packed-day.lua.
-- Returns 1; or 0, having done nothing, if a piece has changed since it was read.
--include packed-day.lua
local shard, day = packed_day(KEYS, ARGV, 1)
if not is_as_read(day) then return 0 end
store_edits(shard, day)
return 1
