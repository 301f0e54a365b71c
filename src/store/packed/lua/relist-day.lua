#!lua flags=allow-oom
-- Lists those of the edited pieces that exist, and unlists the others. KEYS and ARGV: see packed-day.lua.
--include packed-day.lua
local shard, day = packed_day(KEYS, ARGV, 1)
for _, edit in ipairs(day.edits) do edit.value = redis.call('HGET', day.pieces, edit.field) or '' end
store_edits(shard, day)
