#!lua flags=no-writes
-- KEYS: the shard's events, then for each history its event's days and summaries.
-- ARGV: for each history its event, and the day before which it ends.
-- Returns the summary and the days of each.
--include find-history.lua
local histories = {}
for index = 1, #ARGV / 2 do
  local days, summaries = KEYS[2 * index], KEYS[2 * index + 1]
  histories[index] = { find_history(KEYS[1], days, summaries, ARGV[2 * index - 1], ARGV[2 * index]) }
end
return histories
