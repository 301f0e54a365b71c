-- keys.pages and keys.buckets are the dictionary of the trait args.name, as docs/keys.md describes it.
-- Both scripts return the number of each of args.values; or "deleted" or "damaged", having done nothing.
local LISTED, PER_PAGE = tonumber(args.listed), tonumber(args.perPage)
local BUCKETS, ENTRY, ENTRY_BYTES = 8000, '>c2I3', 5

-- The record is not decoded, since that takes longer than all the rest of a short script.
local record = redis.call('HGET', keys.known, args.name)
if not record or not string.find(record, '"id":"' .. args.id .. '"', 1, true) then return 'deleted' end
local size_ending, known_size = string.match(string.sub(record, -20), '(,"size":(%d+)})$')

-- Each hash has the trait's size and its own number of fields in its seal, so that the loss of any part shows.
local function seal_of(hash, size)
  return size > LISTED and size .. ' ' .. redis.call('HLEN', hash)
end

local size = tonumber(string.match(redis.call('HGET', keys.pages, 'seal') or '', '^%d+')) or LISTED
if size < (tonumber(known_size) or LISTED) then return 'damaged' end
for _, hash in ipairs({ keys.pages, keys.buckets }) do
  if redis.call('HGET', hash, 'seal') ~= seal_of(hash, size) then return 'damaged' end
end

local function page_of(number)
  return math.floor((number - LISTED - 1) / PER_PAGE)
end

-- Nil if the page lacks it.
local function value_of(number)
  local page, start, stop = redis.call('HGET', keys.pages, page_of(number)) or '', 0, 0
  for _ = 0, (number - LISTED - 1) % PER_PAGE do
    start, stop = stop + 1, string.find(page, '\n', stop + 1, true)
    if not stop then return nil end
  end
  return string.sub(page, start, stop - 1)
end

-- A value's bucket, and the fingerprint that it has there.
local function place_of(value)
  local hash = redis.sha1hex(args.id .. value)
  return tonumber(string.sub(hash, 1, 6), 16) % BUCKETS, struct.pack('>I2', tonumber(string.sub(hash, 7, 10), 16))
end

-- 0 for a value that has none, and nil if a page is cut short. Values may share a fingerprint, so the page decides.
local function number_of(value)
  local bucket, fingerprint = place_of(value)
  local entries, at = redis.call('HGET', keys.buckets, bucket) or '', 0
  while true do
    at = string.find(entries, fingerprint, at + 1, true)
    if not at then return 0 end
    if at % ENTRY_BYTES == 1 then
      local _, number = struct.unpack(ENTRY, entries, at)
      local stored = value_of(number)
      if not stored then return nil end
      if stored == value then return number end
    end
  end
end

local numbers = {}
for index, value in ipairs(args.values) do
  numbers[index] = number_of(value)
  if not numbers[index] then return 'damaged' end
end

--script find flags=no-writes
return numbers

--script add
-- Gives the next numbers to the values that have none. They are distinct, but for empty ones, each of which skips a number.
-- Returns "trait" or "all", having done nothing, if the size would pass args.maxSize, or all dictionaries args.maxInAll.
local function append(hash, field, text)
  redis.call('HSET', hash, field, (redis.call('HGET', hash, field) or '') .. text)
  return #text
end

if size > LISTED and not value_of(size) then return 'damaged' end
local added, in_all = {}, 0
for index, value in ipairs(args.values) do
  if numbers[index] == 0 then
    added[#added + 1] = value
    numbers[index] = size + #added
  end
end
for _, count in ipairs(redis.call('HVALS', keys.counts)) do in_all = in_all + count end
if #added > 0 and size + #added > tonumber(args.maxSize) then return 'trait' end
if #added > 0 and args.maxInAll and in_all + #added > tonumber(args.maxInAll) then return 'all' end

local bytes, lines = 0, {}
for index, value in ipairs(added) do
  size, lines[#lines + 1] = size + 1, value .. '\n'
  if value ~= '' then
    local bucket, fingerprint = place_of(value)
    bytes = bytes + append(keys.buckets, bucket, struct.pack(ENTRY, fingerprint, size))
  end
  if index == #added or page_of(size + 1) > page_of(size) then
    bytes, lines = bytes + append(keys.pages, page_of(size), table.concat(lines)), {}
  end
end

-- With nothing added, this still mends a record that has lost its size.
if size > (tonumber(known_size) or LISTED) then
  redis.call('HINCRBY', keys.pages, 'bytes', bytes)
  for _, hash in ipairs({ keys.pages, keys.buckets }) do
    -- The seal counts itself.
    redis.call('HSETNX', hash, 'seal', '')
    redis.call('HSET', hash, 'seal', seal_of(hash, size))
  end
  redis.call('HSET', keys.counts, args.id, size - LISTED)
  redis.call('HSET', keys.known, args.name, string.sub(record, 1, -#(size_ending or '}') - 1) .. ',"size":' .. size .. '}')
end
return numbers
