-- Whether a script may write: the shard's copy of the format record must be the record that the
-- caller checked its settings against. A caller that has just been admitted renews the copy.
local function may_write(copy_key, record, is_admitted)
  if is_admitted then redis.call('SET', copy_key, record) end
  return is_admitted or redis.call('GET', copy_key) == record
end
