#!lua
-- Sets scattered bits. ARGV[6]: JSON of their positions, as text. Returns what `set_bits` does.
--include open-day.lua
local shard, target = open_day()
if not shard then return nil end
return set_bits(shard, target, cjson.decode(ARGV[6]), function() return true end)
