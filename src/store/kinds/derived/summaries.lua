--include ../../base/fence.lua
--include draft.lua

-- A series' score in keys.seriesList is the day through which its summaries are valid.

--script histories flags=no-writes
-- Finds what holds each series' users up to a day: the latest valid summary, and the days after it.
-- Returns for each the summary's last day or nil, and the days.
local histories = {}
for index, series in ipairs(args.series) do
  local last = args.lastDays[index]
  local valid = math.min(tonumber(redis.call('ZSCORE', keys.seriesList, series)) or 0, last)
  local through = redis.call('ZRANGE', keys.summaryLists[index], valid, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, 1)[1]
  local after = through and '(' .. through or '-inf'
  histories[index] = { through or false, redis.call('ZRANGE', keys.dayLists[index], after, last, 'BYSCORE') }
end
return histories

--script deleteWithdrawn flags=allow-oom
-- Deletes those of the summaries that are withdrawn or in no list, and all once their series has no day.
local valid = redis.call('EXISTS', keys.dayList) == 1 and tonumber(redis.call('ZSCORE', keys.seriesList, args.series)) or -math.huge
for index, through in ipairs(args.ends) do
  if tonumber(through) > valid or not redis.call('ZSCORE', keys.summaryList, through) then
    redis.call('UNLINK', keys.summaries[index])
    redis.call('ZREM', keys.summaryList, through)
  end
end

--script publish flags=allow-oom
-- Unites the draft, the latest days and the summary before into the summary that ends on args.through.
-- args.days are all the days between the two. A trial only compares, and leaves no trace on replicas.
-- Returns "built", or for a trial "same" or "differs"; nil if the history has changed.
local through, earlier, union = tonumber(args.through), tonumber(args.earlier), keys.union

local function is_as_planned()
  local valid = tonumber(redis.call('ZSCORE', keys.seriesList, args.series))
  if not valid or earlier and (earlier > valid or not redis.call('ZSCORE', keys.summaryList, earlier)) then return false end
  if earlier and redis.call('EXISTS', keys.earlier) == 0 then
    redis.call('ZADD', keys.seriesList, 'LT', earlier - 1, args.series)
    return false
  end
  -- Raising the series' score must not make a withdrawn summary valid again.
  local after, last_unwanted = earlier and '(' .. earlier or '-inf', through <= valid and '(' .. through or through
  return redis.call('ZCOUNT', keys.summaryList, after, last_unwanted) == 0
    and table.concat(redis.call('ZRANGE', keys.dayList, after, through, 'BYSCORE'), ',') == args.days
end

if not is_as_planned() or not is_draft_good() then return nil end
if args.isTrial then redis.set_repl(redis.REPL_NONE) end
local sources = keys.latest
sources[#sources + 1] = keys.draft
sources[#sources + 1] = keys.earlier
fold('OR', union, sources, args.ttl)
-- A summary of nobody is one empty byte, since a missing one counts as lost.
if redis.call('EXISTS', union) == 0 then redis.call('SET', union, '\0', 'PX', args.ttl) end

if args.isTrial then
  redis.call('BITOP', 'XOR', union, union, keys.summary)
  clear_fenced(union, 0)
  local is_same = redis.call('EXISTS', keys.summary) == 1 and redis.call('BITPOS', union, 1) < 0
  redis.call('DEL', union)
  return is_same and 'same' or 'differs'
end

clear_fenced(union, 0)
-- Otherwise every later summary would inherit the length that an erased id caused.
shrink({ union }, redis.call('STRLEN', union))
put_in_place(union, keys.summary)
redis.call('ZADD', keys.summaryList, through, through)
redis.call('ZADD', keys.seriesList, 'GT', through, args.series)
return 'built'
