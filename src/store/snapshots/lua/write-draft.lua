#!lua
-- Writes the next stretch of a draft.
-- KEYS: the build, its draft. ARGV: the builder's token, milliseconds to live, the draft's whole length,
-- where the stretch starts, its bytes.
-- Returns 1; or nil if the build is no longer this builder's, or its draft is lost.
local length = tonumber(ARGV[3])
if redis.call('LINDEX', KEYS[1], 0) ~= ARGV[1] then return nil end
if ARGV[4] == '0' then redis.call('SETRANGE', KEYS[2], string.format('%d', length - 1), '\0') end
if redis.call('STRLEN', KEYS[2]) ~= length then return nil end
redis.call('SETRANGE', KEYS[2], ARGV[4], ARGV[5])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
redis.call('PEXPIRE', KEYS[2], ARGV[2])
return 1
