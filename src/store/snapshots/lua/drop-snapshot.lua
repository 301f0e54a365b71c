#!lua flags=allow-oom
-- KEYS: the shard's snapshots, then a snapshot with its build and draft. ARGV[1]: its name.
redis.call('UNLINK', unpack(KEYS, 2))
redis.call('HDEL', KEYS[1], ARGV[1])
