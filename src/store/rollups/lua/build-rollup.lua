#!lua
-- Builds a rollup and stamps it, in one step.
-- KEYS and ARGV: a rollup. KEYS[5...]: its days; or a draft that holds the first of them, then the others.
-- ARGV[4]: JSON:
--   operator, computedAt
--   latestDay a window that does not end before this day was stamped by a wrong clock
--   isForced  to build a rollup that is current too
--   maxBytes  the most that this script may read, if there is a limit
--   draft     its length in bytes, its last day, and the shard's highest counter when it was begun
-- Returns "built", "current", "outrun" if the key already holds a later window, "outdated" if the
-- draft is of no use, or the length of the longest day if there is too much to read.
--include stamp.lua
--include ../../../evaluator/lua/fold.lua
local rollup, build, sources = rollup_of(KEYS, ARGV), cjson.decode(ARGV[4]), { unpack(KEYS, 5) }

local function is_outdated(draft, key)
  return latest_change(rollup, draft.through) > draft.since or redis.call('STRLEN', key) ~= draft.bytes
end

local stamp, is_current = read_stamp(rollup)
local stamped_to = tonumber(stamp.to) or 0
if stamped_to > tonumber(rollup.to) and stamped_to < build.latestDay then return 'outrun' end
if is_current and not build.isForced then return 'current' end
if build.draft and is_outdated(build.draft, sources[1]) then return 'outdated' end
local total, longest = 0, 0
for _, key in ipairs(sources) do
  local bytes = redis.call('STRLEN', key)
  total, longest = total + bytes, math.max(longest, bytes)
end
if build.maxBytes and total > build.maxBytes then return longest end

fold(build.operator, rollup.key, sources)
redis.call('HSET', rollup.stamp, 'event', rollup.event, 'from', rollup.from, 'to', rollup.to,
  'changes', string.format('%d', latest_change(rollup, rollup.to)),
  'count', string.format('%d', redis.call('BITCOUNT', rollup.key)), 'computedAt', build.computedAt)
return 'built'
