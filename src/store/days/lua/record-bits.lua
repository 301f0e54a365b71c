#!lua
-- Sets scattered bits. ARGV[5...]: their positions.
-- Returns an empty list.
--include open-day.lua
for index = 5, #ARGV do redis.call('SETBIT', target.key, ARGV[index], '1') end
note_change(target)
return {}
