-- Lets a key expire in so many milliseconds. It never shortens its life, since the caller's clock may be ahead.
local function keep_for(key, lifetime)
  if redis.call('PEXPIRE', key, lifetime, 'NX') == 0 then redis.call('PEXPIRE', key, lifetime, 'GT') end
end
