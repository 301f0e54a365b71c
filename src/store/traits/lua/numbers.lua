-- False if the digits have been renamed, shrunk or deleted since the caller read their length.
local function are_whole(digits, bytes)
  for _, digit in ipairs(digits) do
    if redis.call('STRLEN', digit) < bytes then return false end
  end
  return true
end

-- Gives each of up to 1,000 distinct bits its number, in the digits from the lowest up. A bit with no
-- number gets 0. Only digits that change are written, so setting a value again costs no write.
local function set_numbers(digits, bits, numbers)
  if #bits == 0 then return end
  local reads = {}
  for index, position in ipairs(bits) do
    reads[3 * index - 2], reads[3 * index - 1], reads[3 * index] = 'GET', 'u1', position
  end
  for place, digit in ipairs(digits) do
    for index, stored in ipairs(redis.call('BITFIELD_RO', digit, unpack(reads))) do
      local wanted = bit.band(bit.rshift(numbers[index] or 0, place - 1), 1)
      if stored ~= wanted then redis.call('SETBIT', digit, bits[index], wanted == 1 and '1' or '0') end
    end
  end
end
