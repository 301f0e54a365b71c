--include fence.lua
--include clear-bits.lua
-- Redis gets through about this much in a millisecond or two.
local BUDGET_BYTES, BYTES_PER_BIT, BYTES_PER_KEY = 6000000, 3000, 40000

-- Clears those of the bits, given as JSON, that are still fenced from the keys, and calls
-- `on_change(index)` for each key that held one. Returns how many keys it got through in time.
local function sweep(fence_key, bits_json, keys, on_change)
  local bits = {}
  for bit in pairs(fenced_among(fence_key, cjson.decode(bits_json))) do bits[#bits + 1] = bit end
  if #bits == 0 then return #keys end
  local clear, spent = bit_clearer(bits), 0
  for index, key in ipairs(keys) do
    local length = redis.call('STRLEN', key)
    spent = spent + BYTES_PER_KEY + #bits * BYTES_PER_BIT
    if clear(key) then
      on_change(index)
      spent = spent + length
    end
    if spent >= BUDGET_BYTES then return index end
  end
  return #keys
end
