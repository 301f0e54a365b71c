-- These work on the series args.series, with keys.seriesList, keys.changes and keys.moves. See changes.ts.

local function top_counter(key)
  return tonumber(redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')[2]) or 0
end

-- The highest counter of some days. It rises whenever one of them changes.
local function latest_change(days)
  local members, latest = {}, 0
  for index, day in ipairs(days) do members[index] = args.series .. ':' .. day end
  for _, counter in ipairs(redis.call('ZMSCORE', keys.changes, unpack(members))) do
    latest = math.max(latest, tonumber(counter) or 0)
  end
  return latest
end

local last_counted

-- Raises a day's counter above all others, which outdates the rollups and drafts that cover it.
local function count_change(day)
  last_counted = (last_counted or top_counter(keys.changes)) + 1
  redis.call('ZADD', keys.changes, string.format('%d', last_counted), args.series .. ':' .. day)
end

-- Keeps the list of series, and a list of days, true to the bitmap that holds a day.
local function list_day(day, bitmap, list)
  if redis.call('STRLEN', bitmap) == 0 then return redis.call('ZREM', list, day) end
  -- A series' score is the day through which its summaries hold. One that was not listed has none to trust.
  redis.call('ZADD', keys.seriesList, 'NX', 0, args.series)
  redis.call('ZADD', list, day, day)
end

-- Follows every change of a day in keys.dayList that its summaries do not have, and withdraws them.
local function note_change(day, bitmap)
  count_change(day)
  list_day(day, bitmap, keys.dayList)
  redis.call('ZADD', keys.seriesList, 'XX', 'LT', day - 1, args.series)
end

-- Notes that a day's bits have moved to another kind. It is noted for a block of 32 days, which keeps the list short.
local function note_move(day)
  local block = string.format('%d', math.floor(day / 32))
  redis.call('ZADD', keys.moves, string.format('%d', top_counter(keys.moves) + 1), block .. ':' .. args.series)
end
