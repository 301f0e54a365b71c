#!lua
-- Starts a build, before its users are read. From now on an erasure adds its bits to the build's list.
-- KEYS: the shard's snapshots, the build, its draft. ARGV: the name, the builder's token, milliseconds to live.
redis.call('HSETNX', KEYS[1], ARGV[1], '')
redis.call('DEL', KEYS[2], KEYS[3])
redis.call('RPUSH', KEYS[2], ARGV[2])
redis.call('PEXPIRE', KEYS[2], ARGV[3])
