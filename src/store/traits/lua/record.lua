-- A shard's record of a trait, with another length of its digits. The length is its last field.
local function with_bytes(record, bytes)
  return (string.gsub(record, '%d+}$', string.format('%d}', bytes)))
end
