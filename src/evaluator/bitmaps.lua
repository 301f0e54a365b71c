-- BITOP slows down with more sources than this. Before Redis 8.2, it goes byte by byte with more than 16.
local MAX_FAST_SOURCES = 9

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
-- Runs a plan or a part of one, without a trace in the append-only file. Replicas get no bitmap.
-- keys.steps: the keys that are given, then a scratch key for each operation. keys.spare: one more, if there is any operation.
-- args.plan: JSON, which names keys by their position among the steps:
--   bytes     the least length of each given key
--   commands  [operator, key, inputs], ["output", key] or ["drop", key]
--   want      of each output: its "count", its "bits" (with fromBit and limit), or the name of its "key"
--   ttl       milliseconds after which scratch expires
-- Returns what is wanted of each output; nil if a given key has become shorter.
local plan = cjson.decode(args.plan)
for index, bytes in ipairs(plan.bytes) do
  if redis.call('STRLEN', keys.steps[index]) < bytes then return nil end
end

-- Redis has DIFF from 8.2 on. Valkey lacks it, and gives its version here as 7.2.4.
local HAS_DIFF = redis.REDIS_VERSION_NUM >= 0x080200

local function subtract(target, kept, removed)
  local first, second = redis.call('STRLEN', kept), redis.call('STRLEN', removed)
  -- Like any BITOP, it is fast only up to its shorter source.
  if HAS_DIFF and math.abs(first - second) <= first / 4 + 1024 then
    redis.call('BITOP', 'DIFF', target, kept, removed)
    redis.call('PEXPIRE', target, plan.ttl)
  else
    fold('AND', keys.spare, { kept, removed }, plan.ttl)
    fold('XOR', target, { kept, keys.spare }, plan.ttl)
    redis.call('DEL', keys.spare)
  end
end

local function output(key)
  if plan.want == 'count' then return redis.call('BITCOUNT', key) end
  return plan.want == 'bits' and scan(key, plan.fromBit, plan.limit) or key
end

local reply = {}
for _, command in ipairs(plan.commands) do
  local action, key, inputs = command[1], keys.steps[command[2]], {}
  for index, position in ipairs(command[3] or {}) do inputs[index] = keys.steps[position] end
  -- A full sync may have copied an earlier script's scratch to a replica.
  redis.set_repl(action == 'drop' and command[2] <= #plan.bytes and redis.REPL_REPLICA or redis.REPL_NONE)
  if action == 'output' then
    reply[#reply + 1] = output(key)
  elseif action == 'drop' then
    redis.call('DEL', key)
  elseif action == 'MINUS' then
    subtract(key, inputs[1], inputs[2])
  else
    fold(action, key, inputs, plan.ttl)
  end
end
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
