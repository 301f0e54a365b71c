--include ../../base/fence.lua

-- keys.digits are a trait's bitmaps in one shard, from the lowest up. keys.traits holds the shard's record of each
-- trait, under args.id. A script that is given args.record does nothing unless the record is still that.

-- False if the digits have been renamed, shrunk or deleted since the caller read their length.
local function are_whole()
  for _, digit in ipairs(keys.digits) do
    if redis.call('STRLEN', digit) < tonumber(args.length) then return false end
  end
  return true
end

-- Gives each of up to 1,000 distinct bits its number, in the digits from the lowest up. A bit with no
-- number gets 0. Only digits that change are written, so setting a value again costs no write.
local function set_numbers(bits, numbers)
  if #bits == 0 then return end
  local reads = reads_of(bits)
  for place, digit in ipairs(keys.digits) do
    for index, stored in ipairs(redis.call('BITFIELD_RO', digit, unpack(reads))) do
      local wanted = bit.band(bit.rshift(numbers[index] or 0, place - 1), 1)
      if stored ~= wanted then redis.call('SETBIT', digit, bits[index], wanted == 1 and '1' or '0') end
    end
  end
end

-- A shard's record of a trait, with another length of its digits. The length is its last field.
local function with_bytes(record, bytes)
  return (string.gsub(record, '%d+}$', string.format('%d}', bytes)))
end

local function is_record_as_read()
  return (redis.call('HGET', keys.traits, args.id) or '') == args.record
end

local function delete_trait()
  redis.call('HDEL', keys.traits, args.id)
  redis.call('UNLINK', unpack(keys.digits))
end

--script grow
-- Makes room for more values or higher bits: the digits become keys.newDigits, of args.newLength bytes.
-- Long digits are lengthened one a call.
-- Returns "grown", "again" if there is more to do or the record has changed, or "damaged".
local BYTES_PER_CALL = 4 * 1024 * 1024
local bytes = tonumber(args.newLength)

local function allocate(key)
  redis.call('DEL', key)
  redis.call('SETRANGE', key, string.format('%d', bytes - 1), '\0')
end

if not is_record_as_read() then return 'again' end
if not are_whole() then return 'damaged' end
local work = 0
for _, digit in ipairs(keys.digits) do
  if redis.call('STRLEN', digit) < bytes then
    if work >= BYTES_PER_CALL then return 'again' end
    -- BITOP allocates exactly, where SETRANGE would double.
    allocate(keys.scratch)
    redis.call('BITOP', 'OR', digit, digit, keys.scratch)
    redis.call('DEL', keys.scratch)
    work = work + bytes
  end
end
if #keys.newDigits > #keys.digits then
  for place, digit in ipairs(keys.newDigits) do
    if keys.digits[place] then redis.call('RENAME', keys.digits[place], digit) else allocate(digit) end
  end
end
redis.call('HSET', keys.traits, args.id, args.newRecord)
return 'grown'

--script restore flags=allow-oom
-- Writes a lost record again as args.newRecord, with the digits' length, if any of them is there.
local bytes
for _, digit in ipairs(keys.digits) do
  local length = redis.call('STRLEN', digit)
  -- The digits differ in length only while they are being lengthened, and nobody has a value up there yet.
  if length > 0 then bytes = math.min(bytes or length, length) end
end
if bytes then redis.call('HSETNX', keys.traits, args.id, with_bytes(args.newRecord, bytes)) end

--script erase flags=allow-oom
-- Takes the trait from those of args.bits that are fenced, in all its digits at once.
-- Returns 1; or 0, having done nothing, if the digits have other names by now.
if redis.call('EXISTS', unpack(keys.digits)) == 0 then return 0 end
local bits = {}
for position in pairs(fenced_among(args.bits)) do bits[#bits + 1] = position end
set_numbers(bits, {})
return 1

--script shrink flags=allow-oom
-- Gives back the memory of the digits where their end, or all of them, holds nobody.
if not is_record_as_read() or not are_whole() then return end
local bytes = shrink(keys.digits, tonumber(args.length)) or tonumber(args.length)
if has_bits(keys.digits, 0, -1) then
  redis.call('HSET', keys.traits, args.id, with_bytes(args.record, bytes))
else
  delete_trait()
end

--script delete flags=allow-oom
if is_record_as_read() then delete_trait() end
