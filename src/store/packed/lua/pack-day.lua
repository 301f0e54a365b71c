#!lua flags=allow-oom
-- Stores a day's pieces and deletes its plain key, in one step.
-- KEYS: the event's plain days, the day, the copy that the pieces were made from; then see packed-day.lua.
-- Returns 1; or 0, having stored nothing, if the day or a piece has changed since it was read.
--include ../../days/lua/note-change.lua
--include ../../moves/lua/note-move.lua
--include packed-day.lua
local function equals_copy(key, copy)
  if redis.call('EXISTS', copy) == 0 then return false end
  redis.set_repl(redis.REPL_NONE)
  redis.call('BITOP', 'XOR', copy, copy, key)
  redis.set_repl(redis.REPL_ALL)
  local is_equal = redis.call('BITPOS', copy, 1) < 0
  redis.call('DEL', copy)
  return is_equal
end

local shard, day = packed_day(KEYS, ARGV, 1)
day.days, day.key = KEYS[1], KEYS[2]
if not equals_copy(day.key, KEYS[3]) or not is_as_read(day) then return 0 end
store_edits(shard, day)
redis.call('UNLINK', day.key)
note_change(shard, day)
note_move(shard.moves, day)
return 1
