--script store
-- Stores a piece of a summary, or with none says that all are stored. args.counter is the series' when its days were read.
-- Returns 1; or 0, having done nothing, if its packed days have changed since.
if redis.call('HGET', keys.unsummarised, args.series) ~= args.counter then return 0 end
if args.field then
  redis.call('HSET', keys.packedSummaries, args.field, args.piece)
else
  redis.call('HDEL', keys.unsummarised, args.series)
end
return 1
