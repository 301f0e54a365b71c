--include ../../base/changes.lua

-- These edit the pieces of args.day in keys.packed. An edit is a piece's number in args.numbers, the SHA-1 that it was
-- read with in args.hashes, and its new value in args.pieces. An empty text stands for no piece.

local function field_of(number)
  return args.day .. ':' .. number
end

local function is_as_read()
  for index, number in ipairs(args.numbers) do
    local piece = redis.call('HGET', keys.packed, field_of(number))
    if (piece and redis.sha1hex(piece) or '') ~= args.hashes[index] then return false end
  end
  return true
end

-- Deletes the summaries that cover the edited pieces, and asks for new ones.
local function withdraw_summaries()
  local is_edited = {}
  for _, number in ipairs(args.numbers) do is_edited[number] = true end
  for _, field in ipairs(redis.call('HKEYS', keys.packedSummaries)) do
    local through, number = string.match(field, '^(.+):(.+)$')
    if is_edited[number] and tonumber(through) >= tonumber(args.day) then redis.call('HDEL', keys.packedSummaries, field) end
  end
  redis.call('HSET', keys.unsummarised, args.series, redis.call('ZSCORE', keys.changes, args.series .. ':' .. args.day))
end

local function store_edits()
  for index, number in ipairs(args.numbers) do
    local field, piece = field_of(number), args.pieces[index]
    if piece == '' then
      redis.call('HDEL', keys.packed, field)
      redis.call('ZREM', keys.packedList, field)
    else
      redis.call('HSET', keys.packed, field, piece)
      redis.call('ZADD', keys.packedList, args.day, field)
      redis.call('ZADD', keys.seriesList, 'NX', 0, args.series)
    end
  end
  count_change(args.day)
  withdraw_summaries()
end

--script edit flags=allow-oom
-- Takes users out. Returns 1; or 0, having done nothing, if a piece has changed since it was read.
if not is_as_read() then return 0 end
store_edits()
return 1

--script relist flags=allow-oom
-- Lists those of the edited pieces that exist, and unlists the others.
for index, number in ipairs(args.numbers) do args.pieces[index] = redis.call('HGET', keys.packed, field_of(number)) or '' end
store_edits()

--script list flags=no-writes
-- Returns the fields of the pieces in a range of days as one text, which is far quicker to receive than a list.
local stored, fields = redis.call('HLEN', keys.packed), {}
if stored == 0 then return '' end
if stored == redis.call('ZCARD', keys.packedList) then
  fields = redis.call('ZRANGE', keys.packedList, args.from, args.to, 'BYSCORE')
else
  -- The list is lost until the next repair, and the days must not read as empty meanwhile.
  for _, field in ipairs(redis.call('HKEYS', keys.packed)) do
    local day = tonumber(string.match(field, '^[^:]+'))
    if day >= tonumber(args.from) and day <= tonumber(args.to) then fields[#fields + 1] = field end
  end
end
return table.concat(fields, ' ')

--script measure flags=no-writes
local bytes = 0
for _, field in ipairs(args.fields) do bytes = bytes + redis.call('HSTRLEN', keys.hash, field) end
return bytes
