--include ../../../evaluator/bitmaps.lua
--include ../../base/changes.lua

-- Whether keys.draft may be published: it is whole, it is still this builder's, and none of the days that it was
-- folded from has changed. A key that is made in one step has no draft.
local function is_draft_good()
  if not keys.draft then return true end
  if redis.call('STRLEN', keys.draft) ~= tonumber(args.draftBytes) then return false end
  if keys.build and redis.call('LINDEX', keys.build, 0) ~= args.builder then return false end
  if not args.draftedSince then return true end
  -- A top counter that is lower than before means that the counters were lost.
  local since = tonumber(args.draftedSince)
  return top_counter(keys.changes) >= since and latest_change(args.draftedDays) <= since
end

local function put_in_place(bitmap, key)
  redis.call('RENAME', bitmap, key)
  redis.call('PERSIST', key)
end

--script fold flags=allow-oom
-- Folds some days, and the draft so far, into keys.next. Returns its length and the shard's top counter;
-- or nil if the draft is no longer good.
if not is_draft_good() then return nil end
if args.isTrial then redis.set_repl(redis.REPL_NONE) end
local sources = keys.days
sources[#sources + 1] = keys.draft
fold(args.operator, keys.next, sources, args.ttl)
if keys.draft then redis.call('DEL', keys.draft) end
return { redis.call('STRLEN', keys.next), top_counter(keys.changes) }

--script write
-- Writes the next stretch of a draft. Returns 1; or nil if the draft is no longer good.
if args.start == '0' and redis.call('LINDEX', keys.build, 0) == args.builder then
  redis.call('SETRANGE', keys.draft, string.format('%d', args.draftBytes - 1), '\0')
end
if not is_draft_good() then return nil end
redis.call('SETRANGE', keys.draft, args.start, args.bytes)
redis.call('PEXPIRE', keys.build, args.ttl)
redis.call('PEXPIRE', keys.draft, args.ttl)
return 1
