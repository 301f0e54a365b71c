#!lua
-- Unpacks a piece into its day. A full Redis refuses this.
--include move-piece.lua
return move_piece(KEYS, ARGV)
