#!lua flags=no-writes
-- Returns whether the rollup is current, its count, and when it was computed.
--include check-stamp.lua
return { is_current and 1 or 0, tonumber(stamp.count) or 0, stamp.computedAt or false }
