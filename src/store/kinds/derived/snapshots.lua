--include ../../base/merge.lua
--include draft.lua

-- keys.build is a list: the builder's token, then the bits that were erased or merged since the build began.
-- keys.snapshots holds each snapshot's stamp, under args.name.

-- Tells a build that is under way to leave some bits out, and clears them from the draft.
local function leave_out(bits, build, draft)
  if redis.call('RPUSHX', build, unpack(bits)) == 0 then return end
  for _, position in ipairs(bits) do
    if redis.call('GETBIT', draft, position) == 1 then redis.call('SETBIT', draft, position, '0') end
  end
end

local function lower_size(name, by)
  local text = redis.call('HGET', keys.snapshots, name) or ''
  local stamp = text ~= '' and cjson.decode(text) or {}
  if not stamp.size then return end
  stamp.size = stamp.size - by
  redis.call('HSET', keys.snapshots, name, cjson.encode(stamp))
end

-- Takes users out of a snapshot, its size and its build. Returns the snapshot's length if it held any of them.
local function take_out(bits, name, snapshot, build, draft)
  if #bits == 0 then return end
  leave_out(bits, build, draft)
  local held = 0
  for _, bit in ipairs(redis.call('BITFIELD_RO', snapshot, unpack(reads_of(bits)))) do held = held + bit end
  if held == 0 then return end
  local length = bit_clearer(bits)(snapshot)
  delete_if_empty(snapshot)
  lower_size(name, held)
  return length
end

--script begin
-- Comes before the users are read. From now on erasures and merges add their bits to the build's list.
redis.call('HSETNX', keys.snapshots, args.name, '')
redis.call('DEL', keys.build, keys.draft)
redis.call('RPUSH', keys.build, args.builder)
redis.call('PEXPIRE', keys.build, args.ttl)

--script erase flags=allow-oom
-- args.bits is JSON. Returns how many snapshots it got through, as `sweep` does.
local bits = {}
for position in pairs(fenced_among(cjson.decode(args.bits))) do bits[#bits + 1] = position end
take_out(bits, args.name, keys.snapshot, keys.build, keys.draft)
return 1

--script clearMerged
-- keys.bitmaps are the snapshots of args.names, and keys.builds and keys.drafts their builds.
return change_each(function(index, snapshot, bits)
  return take_out(marked_among(bits), args.names[index], snapshot, keys.builds[index], keys.drafts[index])
end)

--script publish flags=allow-oom
-- Puts the draft in the snapshot's place, without the users who were erased during the build.
-- Returns 1; or nil if the draft is of no use, or too many were erased.
local MAX_ERASED = 10000
local length = tonumber(args.draftBytes)
if not is_draft_good() or redis.call('LLEN', keys.build) > MAX_ERASED then return nil end
for _, position in ipairs(redis.call('LRANGE', keys.build, 1, -1)) do
  if tonumber(position) < 8 * length then redis.call('SETBIT', keys.draft, position, '0') end
end
redis.call('DEL', keys.build, keys.snapshot)
if length > 0 then put_in_place(keys.draft, keys.snapshot) end
local stamp = cjson.decode(args.stamp)
stamp.size = redis.call('BITCOUNT', keys.snapshot)
redis.call('HSET', keys.snapshots, args.name, cjson.encode(stamp))
return 1

--script delete flags=allow-oom
redis.call('UNLINK', keys.snapshot, keys.build, keys.draft)
redis.call('HDEL', keys.snapshots, args.name)
