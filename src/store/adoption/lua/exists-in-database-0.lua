#!lua flags=no-writes
-- Returns 1 if KEYS[1] exists in database 0. A script's SELECT does not affect its connection.
redis.call('SELECT', 0)
return redis.call('EXISTS', KEYS[1])
