--include open-day.lua
-- Adds the bits of a stretch that begins at the byte `first`, but for those that are being erased.
local function merge_bytes(shard, target, first, bytes)
  local last = string.format('%d', first + #bytes - 1)
  allocate(shard, target)

  local is_empty = redis.call('BITPOS', target.key, 1, first, last) < 0
  local earlier = not is_empty and redis.call('GETRANGE', target.key, first, last)
  if earlier or redis.call('EXISTS', shard.fence) == 1 then
    local merged, other = unpack(shard.scratch)
    redis.set_repl(redis.REPL_NONE)
    redis.call('SET', merged, bytes)
    clear_fenced(shard.fence, merged, first)
    if earlier then
      redis.call('SET', other, earlier)
      redis.call('BITOP', 'OR', merged, merged, other)
    end
    bytes = redis.call('GET', merged)
    redis.call('DEL', merged, other)
    redis.set_repl(redis.REPL_ALL)
  end
  if bytes ~= earlier then redis.call('SETRANGE', target.key, first, bytes) end
  close_day(shard, target, bytes ~= earlier)
end
