--include ../../base/changes.lua
--include ../../base/roaring.lua
--include lease.lua

-- These write args.day into keys.day, which grows to args.allocation bytes. keys.temporary are two scratch keys.

local function allocate()
  local bytes, length = tonumber(args.allocation), redis.call('STRLEN', keys.day)
  if length >= bytes then return end
  local last, scratch = string.format('%d', bytes - 1), keys.temporary[1]
  if length == 0 then return redis.call('SETRANGE', keys.day, last, '\0') end
  -- BITOP allocates exactly, where SETRANGE would double. It drops the expiry, which another program may have set.
  local expiry = redis.call('PEXPIRETIME', keys.day)
  redis.call('SETRANGE', scratch, last, '\0')
  redis.call('BITOP', 'OR', keys.day, keys.day, scratch)
  redis.call('DEL', scratch)
  if expiry > 0 then redis.call('PEXPIREAT', keys.day, string.format('%d', expiry)) end
end

-- A repeat is no change, unless another program wrote the day and nothing lists it yet.
local function close_day(has_changed)
  local function is_listed()
    return redis.call('ZSCORE', keys.dayList, args.day) and redis.call('ZSCORE', keys.seriesList, args.series)
  end
  if has_changed or (not is_listed() and redis.call('EXISTS', keys.day) == 1) then note_change(args.day, keys.day) end
end

-- Adds the bits of args.bytes, from the byte args.start on, but for those that are being erased.
local function merge_bytes()
  local first, bytes = args.start, args.bytes
  local last = string.format('%d', first + #bytes - 1)
  allocate()
  local is_empty = redis.call('BITPOS', keys.day, 1, first, last) < 0
  local earlier = not is_empty and redis.call('GETRANGE', keys.day, first, last)
  if earlier or redis.call('EXISTS', keys.fence) == 1 then
    local merged, other = unpack(keys.temporary)
    redis.set_repl(redis.REPL_NONE)
    redis.call('SET', merged, bytes)
    clear_fenced(merged, first)
    if earlier then
      redis.call('SET', other, earlier)
      redis.call('BITOP', 'OR', merged, merged, other)
    end
    bytes = redis.call('GET', merged)
    redis.call('DEL', merged, other)
    redis.set_repl(redis.REPL_ALL)
  end
  if bytes ~= earlier then redis.call('SETRANGE', keys.day, first, bytes) end
  close_day(bytes ~= earlier)
end

--script mergeBytes
-- Returns an empty text; or "lapsed" if the lease has.
if not may_write() then return nil end
if has_lapsed() then return 'lapsed' end
merge_bytes()
return ''

--script setBits
-- Sets up to 1,000 bits, but for those that are refused, are being erased or are packed already.
-- Returns a letter for each: "a" if it was added, "r" if it was refused, and otherwise "-".
-- Returns "lapsed" if the lease has.
if not may_write() then return nil end
if has_lapsed() then return 'lapsed' end

-- A user who is in the day's packed part already is a repeat. ../packed/pieces.ts says how that part is stored.
local PIECE_BITS, pieces = 1000000, {}
local function is_packed(position)
  local number = math.floor(position / PIECE_BITS)
  if pieces[number] == nil then pieces[number] = redis.call('HGET', keys.packed, args.day .. ':' .. number) end
  return pieces[number] and roaring_has(pieces[number], position % PIECE_BITS)
end

local bits, is_refused = cjson.decode(args.bits), claim_offsets()
local fenced, has_packed = fenced_among(bits), redis.call('EXISTS', keys.packed) == 1
-- One BITFIELD costs Redis about a fifth less than a SETBIT for each.
local outcomes, operations, indexes, count = {}, {}, {}, 0
for index = 1, #bits do
  local position = bits[index]
  outcomes[index] = is_refused[index] and 'r' or '-'
  if not (is_refused[index] or fenced[position] or has_packed and is_packed(position)) then
    local at = 4 * count
    -- One by one, since a table that is filled in order grows fastest.
    operations[at + 1] = 'SET'
    operations[at + 2] = 'u1'
    operations[at + 3] = position
    operations[at + 4] = '1'
    count = count + 1
    indexes[count] = index
  end
end

local has_changed = false
if count > 0 then
  allocate()
  local earlier = redis.call('BITFIELD', keys.day, unpack(operations))
  for written = 1, count do
    if earlier[written] == 0 then outcomes[indexes[written]], has_changed = 'a', true end
  end
end
close_day(has_changed)
return table.concat(outcomes)
