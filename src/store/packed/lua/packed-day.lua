--include ../../days/lua/note-change.lua
-- Reads a packed day and its edits from the end of a script's input. The last seven keys are the
-- shard's events, changes, moves and unsummarised, and the event's pieces, their index and its summaries.
-- The arguments from `first_arg` on are the event, the day and the number of edits, then for each edit
-- the piece's number, the SHA-1 that it was read with and its new value; an empty one means no piece.
local function packed_day(keys, args, first_arg)
  local shard, day = {}, { event = args[first_arg], day = args[first_arg + 1], edits = {} }
  shard.events, shard.changes, shard.moves, shard.unsummarised, day.pieces, day.index, day.summaries =
    unpack(keys, #keys - 6)
  for index = 1, args[first_arg + 2] do
    local number, sha, value = unpack(args, first_arg + 3 * index, first_arg + 3 * index + 2)
    day.edits[index] = { number = number, field = day.day .. ':' .. number, sha = sha, value = value }
  end
  return shard, day
end

local function is_as_read(day)
  for _, edit in ipairs(day.edits) do
    local piece = redis.call('HGET', day.pieces, edit.field)
    if (piece and redis.sha1hex(piece) or '') ~= edit.sha then return false end
  end
  return true
end

-- Deletes the summaries that cover the edited pieces, and asks for new ones.
local function withdraw_summaries(shard, day)
  local is_edited = {}
  for _, edit in ipairs(day.edits) do is_edited[edit.number] = true end
  for _, field in ipairs(redis.call('HKEYS', day.summaries)) do
    local through, number = string.match(field, '^(.+):(.+)$')
    if is_edited[number] and tonumber(through) >= tonumber(day.day) then redis.call('HDEL', day.summaries, field) end
  end
  local counter = redis.call('ZSCORE', shard.changes, day.event .. ':' .. day.day)
  redis.call('HSET', shard.unsummarised, day.event, counter)
end

local function store_edits(shard, day)
  for _, edit in ipairs(day.edits) do
    if edit.value == '' then
      redis.call('HDEL', day.pieces, edit.field)
      redis.call('ZREM', day.index, edit.field)
    else
      redis.call('HSET', day.pieces, edit.field, edit.value)
      redis.call('ZADD', day.index, day.day, edit.field)
      redis.call('ZADD', shard.events, 'NX', 0, day.event)
    end
  end
  count_change(shard, day)
  withdraw_summaries(shard, day)
end
