#!lua flags=allow-oom
-- One step toward the union of all an event's days up to one: adds some days to a draft. The last
-- step adds the summary before it too, and puts the draft in the summary's place.
-- KEYS: the shard's fence, events and changes; the event's days and summaries; the summary and the
--   one before it; this step's draft and the previous step's; then this step's days.
-- ARGV[1]: JSON of
--   event, through, earlier  the event, and the last days of the summary and of the one before it
--   days                     all the days between those
--   counter                  their highest counter at the first step; absent in that step
--   isLast, isTrial          a trial only compares, and leaves no trace on replicas
-- Returns the counter; after the last step "built", or for a trial "same" or "differs"; nil if the history has changed.
--include ../../../evaluator/lua/fold.lua
--include ../../erasure/lua/fence.lua
--include ../../erasure/lua/shrink.lua
local fence, events, changes, days, summaries, summary, earlier_summary, draft, previous = unpack(KEYS, 1, 9)
local step = cjson.decode(ARGV[1])
local DRAFT_TTL_MS = 60000

local function highest_counter()
  local highest = 0
  for _, day in ipairs(step.days) do
    highest = math.max(highest, tonumber(redis.call('ZSCORE', changes, step.event .. ':' .. day)) or 0)
  end
  return highest
end

local function is_as_planned()
  local valid = tonumber(redis.call('ZSCORE', events, step.event))
  local after = step.earlier and '(' .. step.earlier or '-inf'
  if not valid or step.earlier and (step.earlier > valid or not redis.call('ZSCORE', summaries, step.earlier)) then return false end
  if step.earlier and redis.call('EXISTS', earlier_summary) == 0 then
    redis.call('ZADD', events, 'LT', step.earlier - 1, step.event)
    return false
  end
  -- Raising the event's score must not make a withdrawn summary valid again.
  local last_unwanted = step.through <= valid and '(' .. step.through or step.through
  return redis.call('ZCOUNT', summaries, after, last_unwanted) == 0
    and table.concat(redis.call('ZRANGE', days, after, step.through, 'BYSCORE'), ',') == table.concat(step.days, ',')
end

-- Nothing can change within a build of one step.
local counter = (step.counter or not step.isLast) and highest_counter()
local may_go_on = is_as_planned() and (not step.counter or step.counter == counter and redis.call('EXISTS', previous) == 1)
if step.isTrial then redis.set_repl(redis.REPL_NONE) end
if may_go_on then
  local sources = { unpack(KEYS, 9) }
  if step.isLast and step.earlier then sources[#sources + 1] = earlier_summary end
  fold('OR', draft, sources, DRAFT_TTL_MS)
  -- A summary of nobody is one empty byte, since a missing one counts as lost.
  if redis.call('EXISTS', draft) == 0 then redis.call('SET', draft, '\0', 'PX', DRAFT_TTL_MS) end
end
redis.call('DEL', previous)
if not may_go_on then return nil end
if not step.isLast then return counter end

if step.isTrial then
  redis.call('BITOP', 'XOR', draft, draft, summary)
  clear_fenced(fence, draft, 0)
  local is_same = redis.call('EXISTS', summary) == 1 and redis.call('BITPOS', draft, 1) < 0
  redis.call('DEL', draft)
  return is_same and 'same' or 'differs'
end
clear_fenced(fence, draft, 0)
-- Otherwise every later summary would inherit the length that an erased id caused.
shrink({ draft }, redis.call('STRLEN', draft))
redis.call('RENAME', draft, summary)
redis.call('PERSIST', summary)
redis.call('ZADD', summaries, step.through, step.through)
redis.call('ZADD', events, 'GT', step.through, step.event)
return 'built'
