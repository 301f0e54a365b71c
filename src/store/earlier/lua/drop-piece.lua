#!lua flags=allow-oom
-- Drops a piece into its event's "seen earlier". That frees memory, so a full Redis accepts it.
--include ../../packed/lua/move-piece.lua
return move_piece(KEYS, ARGV)
