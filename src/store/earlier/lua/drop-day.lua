#!lua flags=allow-oom
-- Adds a plain day to its event's "seen earlier" and deletes it, in one step.
-- KEYS: the shard's events, changes and moves, the event's days and dropped days, the day, "seen earlier".
-- ARGV: the event, the day.
--include ../../days/lua/note-change.lua
--include ../../moves/lua/note-move.lua
local shard = { events = KEYS[1], changes = KEYS[2], moves = KEYS[3] }
local day = { event = ARGV[1], day = ARGV[2], days = KEYS[4], key = KEYS[6] }
local earlier = { event = day.event, day = day.day, days = KEYS[5], key = KEYS[7] }
if redis.call('BITPOS', day.key, 1) >= 0 then
  redis.call('BITOP', 'OR', earlier.key, earlier.key, day.key)
  list_day(shard, earlier)
end
redis.call('UNLINK', day.key)
note_change(shard, day)
note_move(shard.moves, day)
