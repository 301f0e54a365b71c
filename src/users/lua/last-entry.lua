#!lua flags=no-writes
-- KEYS: hashes whose fields are numbers.
-- Returns the index, from 0, of the last that exists, and its highest field; or nil if none does.
for index = #KEYS, 1, -1 do
  local highest = -1
  for _, field in ipairs(redis.call('HKEYS', KEYS[index])) do highest = math.max(highest, tonumber(field)) end
  if highest >= 0 then return { index - 1, highest } end
end
