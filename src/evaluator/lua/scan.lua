-- Returns stretches of `key`, as {start, bytes}, that hold its first `limit` set bits from
-- `from_bit` on. BITPOS skips the gaps between them.
local function scan(key, from_bit, limit)
  -- Long pages read long stretches, which keeps the number of commands low.
  local stretch_bytes = math.max(32, limit)
  local stretches = {}
  while limit > 0 do
    local first = redis.call('BITPOS', key, 1, string.format('%d', from_bit), -1, 'BIT')
    if first < 0 then break end
    local start = math.floor(first / 8)
    from_bit = (start + stretch_bytes) * 8
    stretches[#stretches + 1] = { start, redis.call('GETRANGE', key, start, start + stretch_bytes - 1) }
    limit = limit - redis.call('BITCOUNT', key, string.format('%d', first), from_bit - 1, 'BIT')
  end
  return stretches
end
