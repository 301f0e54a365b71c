-- Each of these has keys.hashes, and a field for each in args.fields.

--script get flags=no-writes
-- Returns the values, with nil for a missing one.
local values = {}
for index, hash in ipairs(keys.hashes) do values[index] = redis.call('HGET', hash, args.fields[index]) end
return values

--script putIfAbsent
-- Returns the values that the fields hold now.
local values = {}
for index, hash in ipairs(keys.hashes) do
  local field, value = args.fields[index], args.values[index]
  values[index] = redis.call('HSETNX', hash, field, value) == 1 and value or redis.call('HGET', hash, field)
end
return values

--script removeIfEqual flags=allow-oom
-- Returns the values that the fields held.
local values = {}
for index, hash in ipairs(keys.hashes) do
  values[index] = redis.call('HGET', hash, args.fields[index])
  if values[index] == args.values[index] then redis.call('HDEL', hash, args.fields[index]) end
end
return values

--script lastEntry flags=no-writes
-- Returns the index, from 0, of the last hash that exists, and the highest number among its fields; or nil if none does.
for index = #keys.hashes, 1, -1 do
  local highest = -1
  for _, field in ipairs(redis.call('HKEYS', keys.hashes[index])) do highest = math.max(highest, tonumber(field)) end
  if highest >= 0 then return { index - 1, highest } end
end
