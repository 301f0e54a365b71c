-- Follows own-days.lua. ARGV[2]: JSON, the positions of up to 1,000 bits.
local bits, reads = cjson.decode(ARGV[2]), {}
for index, bit in ipairs(bits) do
  reads[3 * index - 2], reads[3 * index - 1], reads[3 * index] = 'GET', 'u1', string.format('%d', bit)
end

-- Clears those of the bits that are set, since SETBIT would allocate up to the others.
local function clear(key)
  local has_changed = false
  for index, value in ipairs(redis.call('BITFIELD_RO', key, unpack(reads))) do
    if value == 1 then
      redis.call('SETBIT', key, bits[index], 0)
      has_changed = true
    end
  end
  return has_changed
end

local function clear_days()
  for _, target in ipairs(own_days) do
    if clear(target.key) then
      if redis.call('BITPOS', target.key, 1) < 0 then redis.call('UNLINK', target.key) end
      note_change(target)
    end
  end
end
