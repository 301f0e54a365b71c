--script existsInDatabase0 flags=no-writes
-- A script's SELECT does not affect its connection.
redis.call('SELECT', 0)
return redis.call('EXISTS', keys.key)
