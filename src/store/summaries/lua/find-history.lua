-- Returns what holds an event's users before a day: the last day of the latest valid summary, or
-- false, and the days after it. A summary is valid up to the event's score in `events`.
local function find_history(events, days, summaries, event, before)
  local valid = math.min(tonumber(redis.call('ZSCORE', events, event)) or 0, before - 1)
  local through = redis.call('ZRANGE', summaries, valid, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, 1)[1]
  local after = through and '(' .. through or '-inf'
  return through or false, redis.call('ZRANGE', days, after, '(' .. before, 'BYSCORE')
end
