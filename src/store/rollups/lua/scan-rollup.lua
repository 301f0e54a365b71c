#!lua flags=no-writes
-- KEYS and ARGV: a rollup. ARGV[4]: the bit to start from. ARGV[5]: how many to find.
-- Returns the stretches that hold them, or nil if the rollup is not current.
--include stamp.lua
--include ../../../evaluator/lua/scan.lua
local rollup = rollup_of(KEYS, ARGV)
local _, is_current = read_stamp(rollup)
return is_current and scan(rollup.key, tonumber(ARGV[4]), tonumber(ARGV[5]))
