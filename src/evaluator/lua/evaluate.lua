#!lua flags=allow-oom
-- Runs a plan, without a trace in the append-only file or on replicas.
-- KEYS: the sources, then a scratch key for each operation, then a spare one.
-- ARGV[1]: JSON, in which keys are named by their position:
--   bytes       the least length of each source
--   operations  [operator, inputs] for each scratch key
--   outputs     the keys that hold the results
--   want        "counts", "bits" (with fromBit and limit), or "key" to leave the output in Redis
--   ttl         milliseconds after which scratch expires
-- Returns the counts, the stretches or nothing; nil if a source has become shorter.
--include fold.lua
--include scan.lua
local plan = cjson.decode(ARGV[1])
for index, bytes in ipairs(plan.bytes) do
  if redis.call('STRLEN', KEYS[index]) < bytes then return nil end
end

redis.set_repl(redis.REPL_NONE)
local spare = KEYS[#KEYS]
for index, operation in ipairs(plan.operations) do
  local operator, inputs, target = operation[1], {}, KEYS[#plan.bytes + index]
  for position, input in ipairs(operation[2]) do inputs[position] = KEYS[input] end
  if operator == 'MINUS' then
    fold('AND', spare, inputs, plan.ttl)
    fold('XOR', target, { inputs[1], spare }, plan.ttl)
  else
    fold(operator, target, inputs, plan.ttl)
  end
end

local reply = {}
if plan.want == 'counts' then
  for index, output in ipairs(plan.outputs) do reply[index] = redis.call('BITCOUNT', KEYS[output]) end
elseif plan.want == 'bits' then
  reply = scan(KEYS[plan.outputs[1]], plan.fromBit, plan.limit)
end
for index = #plan.bytes + 1, #KEYS do
  if plan.want ~= 'key' or index ~= plan.outputs[1] then redis.call('DEL', KEYS[index]) end
end
return reply
