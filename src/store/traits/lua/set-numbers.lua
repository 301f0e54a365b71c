#!lua
-- Gives scattered users their numbers.
-- KEYS[3...]: the digits; with string ids, then the hash that holds each offset's id.
-- ARGV[3...]: the digits' length; how many they are; JSON of {bits, numbers}, with string ids also {fields, ids}.
-- Returns the ids whose offsets were erased or are another's; 0 if the digits are not whole.
--include ../../format/lua/may-write.lua
--include ../../erasure/lua/fence.lua
--include numbers.lua
if not may_write(KEYS[1], ARGV[1], ARGV[2] == '1') then return nil end
local width, users = tonumber(ARGV[4]), cjson.decode(ARGV[5])
local digits = { unpack(KEYS, 3, 2 + width) }
if not are_whole(digits, tonumber(ARGV[3])) then return 0 end

local function claim(hash, field, id)
  local owner = redis.call('HGET', hash, field)
  if not owner then redis.call('HSET', hash, field, id) end
  return not owner or owner == id
end

local fenced, bits, numbers, refused = fenced_among(KEYS[2], users.bits), {}, {}, {}
for index, position in ipairs(users.bits) do
  if users.ids and not claim(KEYS[2 + width + index], users.fields[index], users.ids[index]) then
    refused[#refused + 1] = users.ids[index]
  elseif not fenced[position] then
    bits[#bits + 1], numbers[#numbers + 1] = position, users.numbers[index]
  end
end
set_numbers(digits, bits, numbers)
return refused
