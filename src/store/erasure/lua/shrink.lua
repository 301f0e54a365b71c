-- A sharded bitmap always has this size, and shrinking a smaller one would gain little.
local SHARD_BYTES = 125000

local function has_bits(keys, first, last)
  for _, key in ipairs(keys) do
    if redis.call('BITPOS', key, 1, string.format('%d', first), string.format('%d', last)) >= 0 then return true end
  end
  return false
end

-- Cuts keys of one length to a shorter one, if at least their second half is empty. The first byte
-- always stays. Returns the new length, or nothing.
local function shrink(keys, length)
  local low, high = 1, math.ceil(length / 2)
  if length <= SHARD_BYTES or has_bits(keys, high, -1) then return end
  while low < high do
    local middle = math.floor((low + high) / 2)
    if has_bits(keys, middle, high - 1) then low = middle + 1 else high = middle end
  end
  for _, key in ipairs(keys) do
    redis.call('SET', key, redis.call('GETRANGE', key, 0, string.format('%d', low - 1)), 'KEEPTTL')
  end
  return low
end
