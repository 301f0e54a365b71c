-- Moves a packed piece into a plain bitmap, in one step.
-- KEYS: the fence, the list of days that the bitmap belongs to, the bitmap, two scratch keys; then see packed-day.lua.
-- ARGV: the bytes to allocate, where the piece starts, its bytes; then one edit, which deletes it.
-- Returns 1; or 0, having done nothing, if the piece has changed since it was read.
--include ../../days/lua/merge-bytes.lua
--include ../../moves/lua/note-move.lua
--include packed-day.lua
local shard, day = packed_day(4)
if not is_as_read(day) then return 0 end
shard.fence, shard.scratch = KEYS[1], { KEYS[4], KEYS[5] }
day.days, day.key, day.bytes = KEYS[2], KEYS[3], tonumber(ARGV[1])
merge_bytes(shard, day, ARGV[2], ARGV[3])
store_edits(shard, day)
note_move(shard.moves, day)
return 1
