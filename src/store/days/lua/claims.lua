-- Gives each offset that has no id its user's. Returns, as a set, the indexes of those that were erased or are another's.
-- `claims` has the users' fields and ids, and how many users in a row each hash holds. The hashes follow KEYS[before].
local function claim_offsets(claims, before)
  local is_refused, done = {}, 0
  for run, count in ipairs(claims.counts) do
    local hash = KEYS[before + run]
    for position, owner in ipairs(redis.call('HMGET', hash, unpack(claims.fields, done + 1, done + count))) do
      local field, id = claims.fields[done + position], claims.ids[done + position]
      -- After a failover, two users of one script may propose the same offset.
      if not owner and redis.call('HSETNX', hash, field, id) == 0 then owner = redis.call('HGET', hash, field) end
      if owner and owner ~= id then is_refused[done + position] = true end
    end
    done = done + count
  end
  return is_refused
end
