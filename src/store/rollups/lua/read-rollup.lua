#!lua flags=no-writes
-- KEYS and ARGV: a rollup. Returns whether it is current, its count, and when it was computed.
--include stamp.lua
local stamp, is_current = read_stamp(rollup_of(KEYS, ARGV))
return { is_current and 1 or 0, tonumber(stamp.count) or 0, stamp.computedAt or false }
