#!lua flags=allow-oom
-- Tells a build that is under way whom it must leave out, and clears them from what it has written so far.
-- KEYS: the fence, the build, its draft. ARGV: the users' bits.
--include ../../erasure/lua/fence.lua
for position in pairs(fenced_among(KEYS[1], ARGV)) do
  if redis.call('RPUSHX', KEYS[2], position) == 0 then return end
  if redis.call('GETBIT', KEYS[3], position) == 1 then redis.call('SETBIT', KEYS[3], position, '0') end
end
