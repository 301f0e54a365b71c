#!lua flags=allow-oom
-- Clears bits in days, and deletes a day that nobody is left in.
--include own-days.lua
--include clear.lua
clear_days()
