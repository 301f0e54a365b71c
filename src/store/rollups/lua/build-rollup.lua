#!lua
-- Builds a rollup and stamps it, in one step.
-- KEYS[4...]: its days. ARGV[4]: AND or OR. ARGV[5]: the time. ARGV[6]: 1 to build a current one too.
-- Returns "built", "current", or "outrun" if the key already holds a later window.
--include check-stamp.lua
--include ../../../evaluator/lua/fold.lua
if (tonumber(stamp.to) or 0) > tonumber(to) then return 'outrun' end
if is_current and ARGV[6] ~= '1' then return 'current' end

fold(ARGV[4], KEYS[1], { unpack(KEYS, 4) })
redis.call('HSET', KEYS[2], 'event', event, 'from', from, 'to', to, 'changes', changes,
  'count', redis.call('BITCOUNT', KEYS[1]), 'computedAt', ARGV[5])
return 'built'
