#!lua flags=allow-oom
-- Clears users from the "seen earlier" of some events, and deletes one that nobody is left in.
-- KEYS: the fence, then for each event its "seen earlier" and its dropped days. ARGV[1]: JSON, the users' bits.
-- Returns how many of the events are done.
--include ../../erasure/lua/sweep.lua
local bitmaps = {}
for index = 1, (#KEYS - 1) / 2 do bitmaps[index] = KEYS[2 * index] end

return sweep(KEYS[1], ARGV[1], bitmaps, function(index)
  if delete_if_empty(bitmaps[index]) then redis.call('DEL', KEYS[2 * index + 1]) end
end)
