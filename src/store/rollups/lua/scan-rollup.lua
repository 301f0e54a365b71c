#!lua flags=no-writes
-- ARGV[4]: the bit to start from. ARGV[5]: how many to find.
-- Returns the stretches that hold them, or nil if the rollup is not current.
--include check-stamp.lua
--include ../../../evaluator/lua/scan.lua
return is_current and scan(KEYS[1], tonumber(ARGV[4]), tonumber(ARGV[5]))
