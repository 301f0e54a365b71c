#!lua flags=allow-oom
-- Clears users from plain bitmaps. KEYS: the fence, then the bitmaps. ARGV[1]: JSON, the users' bits.
-- Returns how many of the bitmaps are done.
--include sweep.lua
return sweep(KEYS[1], ARGV[1], { unpack(KEYS, 2) }, function() end)
