#!lua
-- Gives the users of one stretch their numbers, as bytes.
-- KEYS[3...]: two scratch keys, then the digits.
-- ARGV[3...]: the digits' length, where the stretch starts, a bitmap of the users, then for each digit
-- those of them in whom it is 0.
-- Returns an empty list; 0 if the digits are not whole.
--include ../../format/lua/may-write.lua
--include ../../erasure/lua/fence.lua
--include numbers.lua
if not may_write(KEYS[1], ARGV[1], ARGV[2] == '1') then return nil end
local fence, result, operand, digits = KEYS[2], KEYS[3], KEYS[4], { unpack(KEYS, 5) }
local first, users = ARGV[4], ARGV[5]
if not are_whole(digits, tonumber(ARGV[3])) then return 0 end

local function overwritten(stored, zeros)
  redis.set_repl(redis.REPL_NONE)
  redis.call('SET', result, stored)
  redis.call('SET', operand, users)
  redis.call('BITOP', 'OR', result, result, operand)
  redis.call('SET', operand, zeros)
  redis.call('BITOP', 'XOR', result, result, operand)
  clear_fenced(fence, result, first)
  local bytes = redis.call('GET', result)
  redis.call('DEL', result, operand)
  redis.set_repl(redis.REPL_ALL)
  return bytes
end

for place, digit in ipairs(digits) do
  local stored = redis.call('GETRANGE', digit, first, string.format('%d', first + #users - 1))
  local wanted = overwritten(stored, ARGV[5 + place])
  if wanted ~= stored then redis.call('SETRANGE', digit, first, wanted) end
end
return {}
