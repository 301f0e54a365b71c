#!lua flags=allow-oom
-- Copies a plain day to a scratch key, if packing may halve it.
-- KEYS: the day, the scratch key. ARGV: the bytes of a piece, the least length to compare with, the copy's life in ms.
-- Returns the day's length and the numbers of the pieces that have users; "dense" if packing would
-- not halve it; or nil if there is nothing to pack.
local CONTAINER_BYTES = 8192
local day, copy, piece_bytes = KEYS[1], KEYS[2], tonumber(ARGV[1])

-- What a piece's users take in Roaring's form, without its index.
local function packed_bytes(first)
  local bytes = 0
  for start = first, first + piece_bytes - 1, CONTAINER_BYTES do
    local last = math.min(start + CONTAINER_BYTES, first + piece_bytes) - 1
    local users = redis.call('BITCOUNT', day, string.format('%d', start), string.format('%d', last))
    bytes = bytes + math.min(2 * users, CONTAINER_BYTES)
  end
  return bytes
end

-- The key is gone, or another program has given it an expiry, which a packed day would outlive.
if redis.call('PTTL', day) ~= -1 then return nil end
local length, numbers = redis.call('STRLEN', day), {}
local room = math.max(length, tonumber(ARGV[2])) / 2
for first = 0, length - 1, piece_bytes do
  local bytes = packed_bytes(first)
  room = room - bytes
  if room < 0 then return 'dense' end
  if bytes > 0 then numbers[#numbers + 1] = first / piece_bytes end
end

redis.set_repl(redis.REPL_NONE)
redis.call('COPY', day, copy)
redis.call('PEXPIRE', copy, ARGV[3])
return { length, numbers }
