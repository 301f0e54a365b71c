#!lua flags=allow-oom
-- Takes back one record. KEYS and ARGV[1]: one day; see named-days.lua. ARGV[2]: the bit.
--include named-days.lua
--include ../../erasure/lua/clear-bits.lua
local shard, days = named_days(KEYS, 1, ARGV[1])
local target, clear = days[1], bit_clearer({ ARGV[2] })
if target and clear(target.key) then
  delete_if_empty(target.key)
  note_change(shard, target)
end
