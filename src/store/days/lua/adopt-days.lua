#!lua flags=allow-oom
-- Takes note of days that another program may have written, changed or deleted.
--include own-days.lua
for _, target in ipairs(own_days) do note_change(target) end
