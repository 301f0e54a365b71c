--include draft.lua

-- keys.rollup covers args.series from args.from to args.to. keys.stamp says what it was built from.

local function latest_change_in_window()
  local days = {}
  for day = tonumber(args.from), tonumber(args.to) do days[#days + 1] = day end
  return latest_change(days)
end

-- Returns the stamp's fields, and whether the rollup's key is current.
local function read_stamp()
  local stamp, fields = {}, redis.call('HGETALL', keys.stamp)
  for index = 1, #fields, 2 do stamp[fields[index]] = fields[index + 1] end
  return stamp, stamp.event == args.series and stamp.from == args.from and stamp.to == args.to
    and tonumber(stamp.changes) == latest_change_in_window()
    -- The count shows whether the key was deleted, or overwritten by the job that Rollcall replaces.
    and tonumber(stamp.count) == redis.call('BITCOUNT', keys.rollup)
    -- The key is built from plain days, and a replica whose clock is ahead may have packed the first.
    and redis.call('ZCOUNT', keys.packedList, args.from, args.to) == 0
end

--script read flags=no-writes
-- Returns whether the rollup is current, its count, and when it was computed.
local stamp, is_current = read_stamp()
return { is_current and 1 or 0, tonumber(stamp.count) or 0, stamp.computedAt or false }

--script scan flags=no-writes
-- Returns the stretches that hold the first args.limit bits from args.fromBit on; or nil if the rollup is not current.
local _, is_current = read_stamp()
return is_current and scan(keys.rollup, tonumber(args.fromBit), tonumber(args.limit))

--script publish
-- Folds the draft and the latest days into the rollup, and stamps it. A rollup that is current stays, unless args.isForced.
-- Returns "built", "current", "outrun" if the key already holds a later window, nil if the draft is of no use, or the
-- length of the longest day if there is more to read than args.maxBytes.
local stamp, is_current = read_stamp()
local stamped_to = tonumber(stamp.to) or 0
-- A window that does not end before args.latestDay was stamped by a wrong clock.
if stamped_to > tonumber(args.to) and stamped_to < tonumber(args.latestDay) then return 'outrun' end
if is_current and not args.isForced then return 'current' end
if not is_draft_good() then return nil end

local sources, total, longest = keys.latest, 0, 0
sources[#sources + 1] = keys.draft
for _, key in ipairs(sources) do
  local bytes = redis.call('STRLEN', key)
  total, longest = total + bytes, math.max(longest, bytes)
end
if args.maxBytes and total > tonumber(args.maxBytes) then return longest end

fold(args.operator, keys.rollup, sources)
redis.call('HSET', keys.stamp, 'event', args.series, 'from', args.from, 'to', args.to,
  'changes', string.format('%d', latest_change_in_window()),
  'count', string.format('%d', redis.call('BITCOUNT', keys.rollup)), 'computedAt', args.computedAt)
return 'built'
