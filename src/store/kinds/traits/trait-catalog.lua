--script list
-- Adds values to the lists of their traits, as far as those have room: for all the traits or, past their limit, for none.
-- Each of args.traits is JSON of {id, name, values}, with at least one value. The id is used only if the name is new.
-- Returns their records, or the name that passed the limit.
local max_traits, listed = tonumber(args.maxTraits), tonumber(args.listed)

local function append_missing(values, wanted)
  local is_known = {}
  for _, value in ipairs(values) do is_known[value] = true end
  for _, value in ipairs(wanted) do
    if not is_known[value] and #values < listed then values[#values + 1], is_known[value] = value, true end
  end
end

local count, records, changed = redis.call('HLEN', keys.known), {}, {}
for _, json in ipairs(args.traits) do
  local wanted = cjson.decode(json)
  local stored = redis.call('HGET', keys.known, wanted.name)
  local trait = stored and cjson.decode(stored) or { id = wanted.id, name = wanted.name, values = {} }
  if not stored then count = count + 1 end
  if count > max_traits then return trait.name end
  local known = #trait.values
  append_missing(trait.values, wanted.values)
  if #trait.values > known then changed[trait.name] = cjson.encode(trait) end
  records[#records + 1] = changed[trait.name] or stored
end
for name, record in pairs(changed) do redis.call('HSET', keys.known, name, record) end
return records

--script forget flags=allow-oom
-- Deletes the record and the dictionary of the trait args.id together, so that no write can add to one without the other.
local record = redis.call('HGET', keys.known, args.name)
if record and cjson.decode(record).id == args.id then redis.call('HDEL', keys.known, args.name) end
redis.call('HDEL', keys.counts, args.id)
redis.call('UNLINK', keys.pages, keys.buckets)
