#!lua
-- Sets scattered bits. ARGV[6]: JSON of their positions, as text. Returns what `set_bits` does.
-- Under a lease, KEYS[9] and ARGV[7...] name it, and the reply is "r" if it has lapsed.
--include open-day.lua
--include lease.lua
local shard, target = open_day()
if not shard then return nil end
if has_lapsed(KEYS[9], ARGV[7], ARGV[8]) then return 'r' end
return set_bits(shard, target, cjson.decode(ARGV[6]), {})
