#!lua flags=allow-oom
-- SADD that a full Redis accepts too. KEYS[1]: a set. ARGV: members.
for _, member in ipairs(ARGV) do redis.call('SADD', KEYS[1], member) end
