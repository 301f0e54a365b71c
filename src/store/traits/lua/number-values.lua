#!lua
-- Gives numbers to the values that have none, for all the traits or, past a limit, for none.
-- KEYS[1]: the traits. ARGV: the limits of traits and of values, then JSON {id, name, values} for each
-- trait, with at least one value. The id is used only if the name is new.
-- Returns {"numbered", record...}; or {"traits", name} or {"values", name} for the limit that was passed.
local max_traits, max_values = tonumber(ARGV[1]), tonumber(ARGV[2])

local function append_missing(values, wanted)
  local is_known = {}
  for _, value in ipairs(values) do is_known[value] = true end
  for _, value in ipairs(wanted) do
    if not is_known[value] then values[#values + 1], is_known[value] = value, true end
  end
end

local count, records, changed = redis.call('HLEN', KEYS[1]), {}, {}
for index = 3, #ARGV do
  local wanted = cjson.decode(ARGV[index])
  local stored = redis.call('HGET', KEYS[1], wanted.name)
  local trait = stored and cjson.decode(stored) or { id = wanted.id, name = wanted.name, values = {} }
  if not stored then count = count + 1 end
  if count > max_traits then return { 'traits', trait.name } end
  local known = #trait.values
  append_missing(trait.values, wanted.values)
  if #trait.values > max_values then return { 'values', trait.name } end
  if #trait.values > known then changed[trait.name] = cjson.encode(trait) end
  records[#records + 1] = changed[trait.name] or stored
end
for name, record in pairs(changed) do redis.call('HSET', KEYS[1], name, record) end
return { 'numbered', unpack(records) }
