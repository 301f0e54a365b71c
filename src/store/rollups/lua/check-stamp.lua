-- The start of each script on a rollup.
-- KEYS: the rollup, its stamp, the shard's changes. ARGV: the event, the first and the last day.
local event, from, to = ARGV[1], ARGV[2], ARGV[3]
local members = {}
for day = tonumber(from), tonumber(to) do members[#members + 1] = event .. ':' .. day end
-- A change gives its day the highest counter of all, so the highest stands for every one.
local changes = 0
for _, counter in ipairs(redis.call('ZMSCORE', KEYS[3], unpack(members))) do
  changes = math.max(changes, tonumber(counter) or 0)
end

local stamp, fields = {}, redis.call('HGETALL', KEYS[2])
for index = 1, #fields, 2 do stamp[fields[index]] = fields[index + 1] end
-- The count shows whether the key was deleted, or overwritten by the job that Rollcall replaces.
local is_current = stamp.event == event and stamp.from == from and stamp.to == to
  and tonumber(stamp.changes) == changes and tonumber(stamp.count) == redis.call('BITCOUNT', KEYS[1])
