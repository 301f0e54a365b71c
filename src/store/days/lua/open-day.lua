--include note-change.lua
--include ../../format/lua/may-write.lua
--include ../../erasure/lua/fence.lua
--include ../../packed/lua/has-packed.lua
-- Each script that records users has these keys: the format's copy, the fence, the shard's events
-- and changes, the event's days, the day, two scratch keys, and last the event's packed days. Its
-- arguments begin with the format record, 1 if the write has just been admitted, the event, the day,
-- and the bytes to allocate.

-- Returns the shard and the day to write to, or nothing if the write must be admitted first.
local function open_day()
  local shard = { fence = KEYS[2], events = KEYS[3], changes = KEYS[4], scratch = { KEYS[7], KEYS[8] } }
  local target = { event = ARGV[3], day = ARGV[4], days = KEYS[5], key = KEYS[6], bytes = tonumber(ARGV[5]) }
  target.pieces = KEYS[#KEYS]
  local is_admitted = ARGV[2] == '1'
  if not is_admitted and not redis.call('ZSCORE', shard.events, target.event) then return end
  if may_write(KEYS[1], ARGV[1], is_admitted) then return shard, target end
end

local function allocate(shard, target)
  local length, last = redis.call('STRLEN', target.key), string.format('%d', target.bytes - 1)
  if length >= target.bytes then return end
  if length == 0 then return redis.call('SETRANGE', target.key, last, '\0') end
  -- BITOP allocates exactly, where SETRANGE would double. It drops the expiry, which another program may have set.
  local expiry = redis.call('PEXPIRETIME', target.key)
  redis.call('SETRANGE', shard.scratch[1], last, '\0')
  redis.call('BITOP', 'OR', target.key, target.key, shard.scratch[1])
  redis.call('DEL', shard.scratch[1])
  if expiry > 0 then redis.call('PEXPIREAT', target.key, string.format('%d', expiry)) end
end

-- A repeat is no change, unless another program wrote the day and nothing lists it yet.
local function close_day(shard, target, has_changed)
  local function is_listed()
    return redis.call('ZSCORE', target.days, target.day) and redis.call('ZSCORE', shard.events, target.event)
  end
  if has_changed or (not is_listed() and redis.call('EXISTS', target.key) == 1) then note_change(shard, target) end
end

-- Sets up to 1,000 bits, but for those that are packed already, are being erased or whose index is in the set
-- `is_refused`. Returns a letter for each: "a" if it was added, "r" if it was refused, and otherwise "-".
local function set_bits(shard, target, bits, is_refused)
  local fenced, outcomes, has_changed = fenced_among(shard.fence, bits), {}, false
  local is_packed = redis.call('EXISTS', target.pieces) == 1 and packed_prober(target.pieces, target.day)
  -- One BITFIELD costs Redis about a fifth less than a SETBIT for each.
  local operations, indexes, count = {}, {}, 0
  for index = 1, #bits do
    local bit = bits[index]
    outcomes[index] = is_refused[index] and 'r' or '-'
    if not (is_refused[index] or fenced[bit] or is_packed and is_packed(bit)) then
      local at = 4 * count
      -- One by one, since a table that is filled in order grows fastest.
      operations[at + 1] = 'SET'
      operations[at + 2] = 'u1'
      operations[at + 3] = bit
      operations[at + 4] = '1'
      count = count + 1
      indexes[count] = index
    end
  end
  if count > 0 then
    allocate(shard, target)
    local earlier = redis.call('BITFIELD', target.key, unpack(operations))
    for position = 1, count do
      if earlier[position] == 0 then outcomes[indexes[position]], has_changed = 'a', true end
    end
  end
  close_day(shard, target, has_changed)
  return table.concat(outcomes)
end
