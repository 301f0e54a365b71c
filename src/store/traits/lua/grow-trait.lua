#!lua
-- Makes room in a shard for more values or higher bits of a trait. Long digits are lengthened one a call.
-- KEYS: the shard's traits, a scratch key, the digits as they are named now, then as they will be.
-- ARGV: the trait's id, its record as it was read, its new record, the present number of digits,
-- their present length in bytes, and their new length.
-- Returns "grown", "again" if there is more to do or the record has changed, or "damaged".
local BYTES_PER_CALL = 4 * 1024 * 1024
local width, old_bytes, bytes = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local old_digits, new_digits = { unpack(KEYS, 3, 2 + width) }, { unpack(KEYS, 3 + width) }

local function allocate(key)
  redis.call('DEL', key)
  redis.call('SETRANGE', key, string.format('%d', bytes - 1), '\0')
end

-- BITOP allocates exactly, where SETRANGE would double.
local function lengthen(key, scratch)
  allocate(scratch)
  redis.call('BITOP', 'OR', key, key, scratch)
  redis.call('DEL', scratch)
end

if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 'again' end
local work = 0
for _, digit in ipairs(old_digits) do
  local length = redis.call('STRLEN', digit)
  if length < old_bytes then return 'damaged' end
  if length < bytes then
    if work >= BYTES_PER_CALL then return 'again' end
    lengthen(digit, KEYS[2])
    work = work + bytes
  end
end
if #new_digits > width then
  for place, digit in ipairs(new_digits) do
    if place <= width then redis.call('RENAME', old_digits[place], digit) else allocate(digit) end
  end
end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 'grown'
