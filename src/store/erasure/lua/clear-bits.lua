--include shrink.lua
-- Returns a function that clears up to 1,000 bits, given as text, from a key and shrinks it. That
-- function returns the key's earlier length if any of them was set.
local function bit_clearer(bits)
  local reads = {}
  for index, bit in ipairs(bits) do reads[3 * index - 2], reads[3 * index - 1], reads[3 * index] = 'GET', 'u1', bit end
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
