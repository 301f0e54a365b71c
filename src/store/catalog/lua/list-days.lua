#!lua flags=no-writes
-- KEYS: lists of days. ARGV: a first and a last day.
-- Returns their members in that range as one text, which is far quicker to receive than a list.
local texts = {}
for _, list in ipairs(KEYS) do
  local members = redis.call('ZRANGE', list, ARGV[1], ARGV[2], 'BYSCORE')
  if #members > 0 then texts[#texts + 1] = table.concat(members, ' ') end
end
return table.concat(texts, ' ')
