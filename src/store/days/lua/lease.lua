-- Whether a lease has ended: an erasure or a flush deleted it, or a failover undid some of its steps.
-- A write without a token has no lease to lose.
local function has_lapsed(leases_key, token, steps)
  return token ~= nil and (redis.call('HGET', leases_key, token) or '0') ~= steps
end
