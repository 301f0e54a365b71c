#!lua
-- Adds users to a packed day.
-- KEYS: the format's copy, the fence; with string ids, the hash that holds each offset's id; then see packed-day.lua.
-- ARGV: the format record, 1 if the write has just been admitted; the field and id for each hash; then the edits.
-- Returns 1. Returns 0, having set no bit, if a piece has changed, an erasure is under way or an offset
-- is not its user's; and nil if the write must be admitted first.
--include ../../format/lua/may-write.lua
--include packed-day.lua
local claims, is_admitted = #KEYS - 9, ARGV[2] == '1'
local shard, day = packed_day(KEYS, ARGV, 3 + 2 * claims)
if not is_admitted and not redis.call('ZSCORE', shard.events, day.event) then return nil end
if not may_write(KEYS[1], ARGV[1], is_admitted) then return nil end
if redis.call('EXISTS', KEYS[2]) == 1 or not is_as_read(day) then return 0 end
for index = 1, claims do
  local hash, field, id = KEYS[2 + index], ARGV[1 + 2 * index], ARGV[2 + 2 * index]
  if redis.call('HSETNX', hash, field, id) == 0 and redis.call('HGET', hash, field) ~= id then return 0 end
end
store_edits(shard, day)
return 1
