--include ../../days/lua/merge-bytes.lua
--include ../../moves/lua/note-move.lua
--include packed-day.lua
-- Moves a packed piece into a plain bitmap, in one step.
-- `keys`: the fence, the list of days that the bitmap belongs to, the bitmap, two scratch keys; then see packed-day.lua.
-- `args`: the bytes to allocate, where the piece starts, its bytes; then one edit, which deletes it.
-- Returns 1; or 0, having done nothing, if the piece has changed since it was read.
local function move_piece(keys, args)
  local shard, day = packed_day(keys, args, 4)
  if not is_as_read(day) then return 0 end
  shard.fence, shard.scratch = keys[1], { keys[4], keys[5] }
  day.days, day.key, day.bytes = keys[2], keys[3], tonumber(args[1])
  merge_bytes(shard, day, args[2], args[3])
  store_edits(shard, day)
  note_move(shard.moves, day)
  return 1
end
