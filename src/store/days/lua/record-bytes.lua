#!lua
-- Merges a stretch of bytes into the day. ARGV[5]: where it starts. ARGV[6]: its bytes.
-- Returns an empty list.
--include open-day.lua
local first, bytes = ARGV[5], ARGV[6]
local last = first + #bytes - 1
if first + 0 < length and redis.call('BITPOS', target.key, 1, first, last) >= 0 then
  redis.set_repl(redis.REPL_NONE)
  redis.call('SET', KEYS[5], redis.call('GETRANGE', target.key, first, last))
  redis.call('SET', KEYS[6], bytes)
  redis.call('BITOP', 'OR', KEYS[5], KEYS[5], KEYS[6])
  bytes = redis.call('GET', KEYS[5])
  redis.call('DEL', KEYS[5], KEYS[6])
  redis.set_repl(redis.REPL_ALL)
end
redis.call('SETRANGE', target.key, first, bytes)
note_change(target)
return {}
