-- A sharded bitmap always has this size, and shrinking a smaller one would gain little.
local SHARD_BYTES = 125000

-- Cuts off the end of a key if at least half of it is empty. The first byte always stays.
local function shrink(key)
  local length = redis.call('STRLEN', key)
  local low, high = 1, math.ceil(length / 2)
  local function has_bits(first, last)
    return redis.call('BITPOS', key, 1, string.format('%d', first), string.format('%d', last)) >= 0
  end
  if length <= SHARD_BYTES or has_bits(high, -1) then return end
  while low < high do
    local middle = math.floor((low + high) / 2)
    if has_bits(middle, high - 1) then low = middle + 1 else high = middle end
  end
  redis.call('SET', key, redis.call('GETRANGE', key, 0, string.format('%d', low - 1)), 'KEEPTTL')
end

-- Returns a function that clears up to 1,000 bits, given as text, from a key and shrinks it. That
-- function says whether any of them was set.
local function bit_clearer(bits)
  local reads = {}
  for index, bit in ipairs(bits) do reads[3 * index - 2], reads[3 * index - 1], reads[3 * index] = 'GET', 'u1', bit end
  return function(key)
    local has_changed = false
    -- Only bits that are set are cleared, since SETBIT would allocate up to the others.
    for index, value in ipairs(redis.call('BITFIELD_RO', key, unpack(reads))) do
      if value == 1 then
        redis.call('SETBIT', key, bits[index], 0)
        has_changed = true
      end
    end
    if has_changed then shrink(key) end
    return has_changed
  end
end

local function delete_if_empty(key)
  if redis.call('BITPOS', key, 1) < 0 then redis.call('UNLINK', key) end
end
