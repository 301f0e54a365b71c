#!lua
-- Merges a stretch of bytes into the day. ARGV[6]: where it starts. ARGV[7]: its bytes.
-- Returns an empty string.
--include open-day.lua
local shard, target = open_day()
if not shard then return nil end
local first, bytes = ARGV[6], ARGV[7]
local last = string.format('%d', first + #bytes - 1)
allocate(shard, target)

local is_empty = redis.call('BITPOS', target.key, 1, first, last) < 0
local earlier = not is_empty and redis.call('GETRANGE', target.key, first, last)
if earlier or redis.call('EXISTS', shard.fence) == 1 then
  local merged, other = unpack(shard.scratch)
  redis.set_repl(redis.REPL_NONE)
  redis.call('SET', merged, bytes)
  clear_fenced(shard.fence, merged, first)
  if earlier then
    redis.call('SET', other, earlier)
    redis.call('BITOP', 'OR', merged, merged, other)
  end
  bytes = redis.call('GET', merged)
  redis.call('DEL', merged, other)
  redis.set_repl(redis.REPL_ALL)
end
if bytes ~= earlier then redis.call('SETRANGE', target.key, first, bytes) end
close_day(shard, target, bytes ~= earlier)
return ''
