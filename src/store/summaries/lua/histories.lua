#!lua flags=no-writes
-- Finds what holds an event's users before a day: the latest valid summary, and the days after it.
-- KEYS: the shard's events, then for each history its event's days and summaries.
-- ARGV: for each history its event, and the day before which it ends.
-- Returns for each the summary's last day or nil, and the days.
local function find_history(days, summaries, event, before)
  -- A summary is valid up to its event's score.
  local valid = math.min(tonumber(redis.call('ZSCORE', KEYS[1], event)) or 0, before - 1)
  local through = redis.call('ZRANGE', summaries, valid, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, 1)[1]
  local after = through and '(' .. through or '-inf'
  return { through or false, redis.call('ZRANGE', days, after, '(' .. before, 'BYSCORE') }
end

local histories = {}
for index = 1, #ARGV / 2 do
  histories[index] = find_history(KEYS[2 * index], KEYS[2 * index + 1], ARGV[2 * index - 1], ARGV[2 * index])
end
return histories
