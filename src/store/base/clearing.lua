-- Clears bits from bitmaps, and gives the memory back. Bits are given as text.

-- A sharded bitmap always has this size, and shrinking a smaller one would gain little.
local SHARD_BYTES = 125000

local function has_bits(bitmaps, first, last)
  for _, key in ipairs(bitmaps) do
    if redis.call('BITPOS', key, 1, string.format('%d', first), string.format('%d', last)) >= 0 then return true end
  end
  return false
end

-- Cuts keys of one length to a shorter one, if at least their second half is empty. The first byte
-- always stays. Returns the new length, or nothing.
local function shrink(bitmaps, length)
  local low, high = 1, math.ceil(length / 2)
  if length <= SHARD_BYTES or has_bits(bitmaps, high, -1) then return end
  while low < high do
    local middle = math.floor((low + high) / 2)
    if has_bits(bitmaps, middle, high - 1) then low = middle + 1 else high = middle end
  end
  for _, key in ipairs(bitmaps) do
    redis.call('SET', key, redis.call('GETRANGE', key, 0, string.format('%d', low - 1)), 'KEEPTTL')
  end
  return low
end

-- The arguments of a BITFIELD_RO that reads some bits.
local function reads_of(bits)
  local reads = {}
  for index, position in ipairs(bits) do
    reads[3 * index - 2], reads[3 * index - 1], reads[3 * index] = 'GET', 'u1', position
  end
  return reads
end

-- Returns a function that clears up to 1,000 bits, given as text, from a key and shrinks it. That
-- function returns the key's earlier length if any of them was set.
local function bit_clearer(bits)
  local reads = reads_of(bits)
  return function(key)
    local writes, count = {}, 0
    -- Only bits that are set are cleared, since a write would allocate up to the others.
    for index, value in ipairs(redis.call('BITFIELD_RO', key, unpack(reads))) do
      if value == 1 then
        writes[count + 1], writes[count + 2], writes[count + 3], writes[count + 4] = 'SET', 'u1', bits[index], '0'
        count = count + 4
      end
    end
    if count == 0 then return false end
    redis.call('BITFIELD', key, unpack(writes))
    local length = redis.call('STRLEN', key)
    shrink({ key }, length)
    return length
  end
end

local function delete_if_empty(key)
  return redis.call('BITPOS', key, 1) < 0 and redis.call('UNLINK', key)
end

