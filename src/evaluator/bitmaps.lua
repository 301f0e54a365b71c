-- Before Redis 8.2, BITOP goes byte by byte with more sources than this.
local MAX_FAST_SOURCES = 16

-- Sets `target` to the AND, OR or XOR of `bitmaps`, of which it must not be one. With `ttl`, in
-- milliseconds, it expires.
--
-- BITOP is fast only up to its shortest source. So keys are taken from short to long, in groups of
-- about one length, and the result so far is padded to the length of the next group.
local function fold(operator, target, bitmaps, ttl)
  local sources = {}
  for _, key in ipairs(bitmaps) do
    local bytes = redis.call('STRLEN', key)
    if bytes > 0 then sources[#sources + 1] = { key = key, bytes = bytes } end
  end
  if #sources == 0 or (operator == 'AND' and #sources < #bitmaps) then
    redis.call('DEL', target)
    return
  end
  table.sort(sources, function(a, b) return a.bytes < b.bytes end)

  local index, folded = 1, 0
  while sources[index] do
    local group = folded > 0 and { target } or {}
    local shortest, longest = sources[index].bytes
    repeat
      group[#group + 1], longest = sources[index].key, sources[index].bytes
      index = index + 1
      local following = sources[index]
    until not following or #group == MAX_FAST_SOURCES
      or (following.bytes - shortest) * #group > following.bytes / 2 + 1024
    if folded > 0 and folded < shortest then redis.call('SETRANGE', target, longest - 1, '\0') end
    folded = redis.call('BITOP', operator, target, unpack(group))
    if ttl then redis.call('PEXPIRE', target, ttl) end
  end
end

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

--script evaluate flags=allow-oom
-- Runs a plan, without a trace in the append-only file or on replicas.
-- keys.steps: the sources, then a scratch key for each operation. keys.spare: one more, if there is any operation.
-- args.plan: JSON, which names keys by their position among the steps:
--   bytes       the least length of each source
--   operations  [operator, inputs] for each scratch key
--   outputs     the keys that hold the results
--   want        "counts", "bits" (with fromBit and limit), or "key" to leave the output in Redis
--   ttl         milliseconds after which scratch expires
-- Returns the counts, the stretches or nothing; nil if a source has become shorter.
local plan = cjson.decode(args.plan)
for index, bytes in ipairs(plan.bytes) do
  if redis.call('STRLEN', keys.steps[index]) < bytes then return nil end
end

redis.set_repl(redis.REPL_NONE)
for index, operation in ipairs(plan.operations) do
  local operator, inputs, target = operation[1], {}, keys.steps[#plan.bytes + index]
  for position, input in ipairs(operation[2]) do inputs[position] = keys.steps[input] end
  if operator == 'MINUS' then
    fold('AND', keys.spare, inputs, plan.ttl)
    fold('XOR', target, { inputs[1], keys.spare }, plan.ttl)
  else
    fold(operator, target, inputs, plan.ttl)
  end
end

local reply = {}
if plan.want == 'counts' then
  for index, output in ipairs(plan.outputs) do reply[index] = redis.call('BITCOUNT', keys.steps[output]) end
elseif plan.want == 'bits' then
  reply = scan(keys.steps[plan.outputs[1]], plan.fromBit, plan.limit)
end
for index = #plan.bytes + 1, #keys.steps do
  if plan.want ~= 'key' or index ~= plan.outputs[1] then redis.call('DEL', keys.steps[index]) end
end
if keys.spare then redis.call('DEL', keys.spare) end
return reply

--script probe flags=no-writes
-- Reads up to 1,000 bits of each source. Returns for each a string with a 0 or 1 for each bit; nil if a source
-- has become shorter than its entry in args.lengths.
local reads = {}
for _, position in ipairs(args.bits) do
  reads[#reads + 1], reads[#reads + 2], reads[#reads + 3] = 'GET', 'u1', position
end

local digits = {}
for index, key in ipairs(keys.sources) do
  if redis.call('STRLEN', key) < tonumber(args.lengths[index]) then return nil end
  digits[index] = table.concat(redis.call('BITFIELD_RO', key, unpack(reads)))
end
return digits
