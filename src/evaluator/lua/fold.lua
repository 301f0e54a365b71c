-- Before Redis 8.2, BITOP goes byte by byte with more sources than this.
local MAX_FAST_SOURCES = 16

-- Sets `target` to the AND, OR or XOR of `keys`, of which it must not be one. With `ttl`, in
-- milliseconds, it expires.
--
-- BITOP is fast only up to its shortest source. So keys are taken from short to long, in groups of
-- about one length, and the result so far is padded to the length of the next group.
local function fold(operator, target, keys, ttl)
  local sources = {}
  for _, key in ipairs(keys) do
    local bytes = redis.call('STRLEN', key)
    if bytes > 0 then sources[#sources + 1] = { key = key, bytes = bytes } end
  end
  if #sources == 0 or (operator == 'AND' and #sources < #keys) then
    redis.call('DEL', target)
    return
  end
  table.sort(sources, function(a, b) return a.bytes < b.bytes end)

  local index, folded = 1, 0
  while sources[index] do
    local group = folded > 0 and { target } or {}
    local shortest, longest = sources[index].bytes
    repeat
      group[#group + 1], longest = sources[index].key, sources[index].bytes
      index = index + 1
      local following = sources[index]
    until not following or #group == MAX_FAST_SOURCES
      or (following.bytes - shortest) * #group > following.bytes / 2 + 1024
    if folded > 0 and folded < shortest then redis.call('SETRANGE', target, longest - 1, '\0') end
    folded = redis.call('BITOP', operator, target, unpack(group))
    if ttl then redis.call('PEXPIRE', target, ttl) end
  end
end
