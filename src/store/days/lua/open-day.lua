-- The start of each script that records users.
-- KEYS: the shard's events and changes, the event's days, the day, two scratch keys.
-- ARGV: the event, the day, 1 if the catalog has just admitted the event, the bytes to allocate.
-- Ends the script with nil if the event must be admitted first.
--include note-change.lua
local target = { event = ARGV[1], day = ARGV[2], days = KEYS[3], key = KEYS[4] }
if ARGV[3] ~= '1' and not redis.call('ZSCORE', KEYS[1], target.event) then return nil end

local length, wanted = redis.call('STRLEN', target.key), tonumber(ARGV[4])
if length == 0 and wanted > 0 then
  redis.call('SETRANGE', target.key, wanted - 1, '\0')
elseif length < wanted then
  -- BITOP allocates exactly, where SETRANGE would double. It drops the expiry, which another program may have set.
  local expiry = redis.call('PEXPIRETIME', target.key)
  redis.call('SETRANGE', KEYS[5], wanted - 1, '\0')
  redis.call('BITOP', 'OR', target.key, target.key, KEYS[5])
  redis.call('DEL', KEYS[5])
  if expiry > 0 then redis.call('PEXPIREAT', target.key, expiry) end
end
