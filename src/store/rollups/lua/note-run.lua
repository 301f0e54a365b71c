#!lua flags=allow-oom
-- KEYS[1]: the rollups' runs. ARGV: the field that counts such runs, then fields and their values.
redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
redis.call('HSET', KEYS[1], unpack(ARGV, 2))
