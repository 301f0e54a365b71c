#!lua
-- One step of a long build: folds some days, and the draft of the days before them, into a new draft.
-- KEYS: the new draft, the days, then the earlier draft if there is one.
-- ARGV: AND or OR, milliseconds for the new draft to live, then the earlier draft's length.
-- Returns the new draft's length; nil if the earlier one is lost.
--include ../../../evaluator/lua/fold.lua
local earlier = ARGV[3] and KEYS[#KEYS]
if earlier and redis.call('STRLEN', earlier) ~= tonumber(ARGV[3]) then return nil end
fold(ARGV[1], KEYS[1], { unpack(KEYS, 2) }, ARGV[2])
if earlier then redis.call('DEL', earlier) end
return redis.call('STRLEN', KEYS[1])
