-- The fence is a hash of the bits that are being erased. A write that meets it falls before the
-- erasure, so it must not leave those bits set.

-- Those of the bits that are fenced, as a set.
local function fenced_among(fence_key, bits)
  local fenced = {}
  if redis.call('EXISTS', fence_key) == 0 then return fenced end
  for index, token in ipairs(redis.call('HMGET', fence_key, unpack(bits))) do
    if token then fenced[bits[index]] = true end
  end
  return fenced
end

-- Clears every fenced bit from a key that holds a bitmap's bytes from `first_byte` on.
local function clear_fenced(fence_key, key, first_byte)
  local length = 8 * redis.call('STRLEN', key)
  for _, bit in ipairs(redis.call('HKEYS', fence_key)) do
    local position = bit - 8 * first_byte
    -- SETBIT would allocate up to a position beyond the end.
    if position >= 0 and position < length then redis.call('SETBIT', key, string.format('%d', position), 0) end
  end
end
