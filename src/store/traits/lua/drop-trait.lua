#!lua flags=allow-oom
-- Deletes a trait from a shard, unless its record has changed.
-- KEYS: the shard's traits, then the digits. ARGV: the trait's id, and its record as it was read.
if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return end
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('UNLINK', unpack(KEYS, 2))
