#!lua flags=allow-oom
-- The moment at which users are erased. Their later logins count again, as those of new users.
-- KEYS: the fence and the shard's leases; with string ids, then the hash that holds each offset's id.
-- ARGV: for each user the bit, its token and the field in that hash.
for index = 1, #ARGV / 3 do
  local bit, token, field = unpack(ARGV, 3 * index - 2, 3 * index)
  -- Another token belongs to a later erasure, whose sweep is not finished.
  if redis.call('HGET', KEYS[1], bit) == token then
    redis.call('HDEL', KEYS[1], bit)
    if KEYS[index + 2] then redis.call('HSET', KEYS[index + 2], field, '') end
  end
end
-- Imports that are under way must check their users' offsets again.
redis.call('DEL', KEYS[2])
