-- A rollup is given as {key, stamp, changes, packed, event, from, to}: four keys, its event, and its first and last day.

-- The rollup that a script's first four keys and three arguments name.
local function rollup_of(keys, args)
  return { key = keys[1], stamp = keys[2], changes = keys[3], packed = keys[4], event = args[1], from = args[2], to = args[3] }
end

-- The highest counter of the rollup's days up to `last_day`. It rises whenever one of them changes.
local function latest_change(rollup, last_day)
  local members, latest = {}, 0
  for day = tonumber(rollup.from), tonumber(last_day) do members[#members + 1] = rollup.event .. ':' .. day end
  for _, counter in ipairs(redis.call('ZMSCORE', rollup.changes, unpack(members))) do
    latest = math.max(latest, tonumber(counter) or 0)
  end
  return latest
end

-- Returns the stamp's fields, and whether the rollup's key is current.
local function read_stamp(rollup)
  local stamp, fields = {}, redis.call('HGETALL', rollup.stamp)
  for index = 1, #fields, 2 do stamp[fields[index]] = fields[index + 1] end
  -- The count shows whether the key was deleted, or overwritten by the job that Rollcall replaces.
  return stamp, stamp.event == rollup.event and stamp.from == rollup.from and stamp.to == rollup.to
    and tonumber(stamp.changes) == latest_change(rollup, rollup.to)
    and tonumber(stamp.count) == redis.call('BITCOUNT', rollup.key)
    -- The key is built from plain days, and a replica whose clock is ahead may have packed the first.
    and redis.call('ZCOUNT', rollup.packed, rollup.from, rollup.to) == 0
end
