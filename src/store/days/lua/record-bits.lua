#!lua
-- Sets scattered bits. ARGV[6...]: their positions. Returns what `set_bits` does.
--include open-day.lua
local shard, target = open_day()
if not shard then return nil end
return set_bits(shard, target, { unpack(ARGV, 6) }, function() return true end)
