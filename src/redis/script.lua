-- Begins every script, and gives it `keys` and `args` under the names that its caller chose.
-- A shape lists each name, followed by the length of its list, or by -1 for a single value.
local function by_name(values, at, shape)
  local named = {}
  for index = 1, #shape, 2 do
    local name, length = shape[index], shape[index + 1]
    if length < 0 then
      named[name], at = values[at], at + 1
    else
      -- Far quicker than a loop. It fails past about 8,000 values, and no script is given so many.
      named[name], at = { unpack(values, at, at + length - 1) }, at + length
    end
  end
  return named
end

local shapes = cjson.decode(ARGV[1])
local keys, args = by_name(KEYS, 1, shapes[1]), by_name(ARGV, 2, shapes[2])
