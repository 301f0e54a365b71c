--include fence.lua
--include clear-bits.lua
-- Rough times in microseconds. They are estimated, since Redis 7.2 stops its clock during a script.
local BUDGET = 600
local READ = { per_key = 2.5, per_bit = 0.7 }
local CHANGE = { per_key = 12, per_bit = 1, per_byte = 0.0001 }

-- Clears those of the bits, given as JSON, that are still fenced from the keys, and calls
-- `on_change(index)` for each key that held one. Returns how many keys it got through in time.
local function sweep(fence_key, bits_json, keys, on_change)
  local bits = {}
  for bit in pairs(fenced_among(fence_key, cjson.decode(bits_json))) do bits[#bits + 1] = bit end
  if #bits == 0 then return #keys end
  local clear, spent = bit_clearer(bits), 0
  for index, key in ipairs(keys) do
    local length = clear(key)
    spent = spent + READ.per_key + #bits * READ.per_bit
    if length then
      on_change(index)
      spent = spent + CHANGE.per_key + #bits * CHANGE.per_bit + length * CHANGE.per_byte
    end
    if spent >= BUDGET then return index end
  end
  return #keys
end
