-- Reads a little-endian 16-bit number at a byte of a string, counted from 0.
local function number_at(bytes, at)
  local low, high = string.byte(bytes, at + 1, at + 2)
  return low + 256 * high
end

-- Whether a set in Roaring's portable form has a position. See roaring.ts.
local function roaring_has(encoded, position)
  local containers, wanted, low_bits = number_at(encoded, 4), math.floor(position / 65536), position % 65536
  for index = 0, containers - 1 do
    if number_at(encoded, 8 + 4 * index) == wanted then
      local count, pointer = number_at(encoded, 10 + 4 * index) + 1, 8 + 4 * (containers + index)
      local start = number_at(encoded, pointer) + 65536 * number_at(encoded, pointer + 2)
      if count > 4096 then
        local word = number_at(encoded, start + 2 * math.floor(low_bits / 16))
        return math.floor(word / 2 ^ (low_bits % 16)) % 2 == 1
      end
      local low, high = 0, count - 1
      while low < high do
        local middle = math.floor((low + high) / 2)
        if number_at(encoded, start + 2 * middle) < low_bits then low = middle + 1 else high = middle end
      end
      return number_at(encoded, start + 2 * low) == low_bits
    end
  end
  return false
end
