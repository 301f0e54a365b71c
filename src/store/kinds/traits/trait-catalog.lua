--script number
-- Gives numbers to the values that have none, for all the traits or, past a limit, for none.
-- Each of args.traits is JSON of {id, name, values}, with at least one value. The id is used only if the name is new.
-- Returns {"numbered", record...}; or {"traits", name} or {"values", name} for the limit that was passed.
local max_traits, max_values = tonumber(args.maxTraits), tonumber(args.maxValues)

local function append_missing(values, wanted)
  local is_known = {}
  for _, value in ipairs(values) do is_known[value] = true end
  for _, value in ipairs(wanted) do
    if not is_known[value] then values[#values + 1], is_known[value] = value, true end
  end
end

local count, records, changed = redis.call('HLEN', keys.known), {}, {}
for _, json in ipairs(args.traits) do
  local wanted = cjson.decode(json)
  local stored = redis.call('HGET', keys.known, wanted.name)
  local trait = stored and cjson.decode(stored) or { id = wanted.id, name = wanted.name, values = {} }
  if not stored then count = count + 1 end
  if count > max_traits then return { 'traits', trait.name } end
  local known = #trait.values
  append_missing(trait.values, wanted.values)
  if #trait.values > max_values then return { 'values', trait.name } end
  if #trait.values > known then changed[trait.name] = cjson.encode(trait) end
  records[#records + 1] = changed[trait.name] or stored
end
for name, record in pairs(changed) do redis.call('HSET', keys.known, name, record) end
return { 'numbered', unpack(records) }
