;; Work on a column: a 32-bit number for each user of a block. A block is 32 rows, and the user of bit b in a
;; bitmap's word w has word w of row b. In JavaScript, uniting and counting took three to four times as long.
(module
  (memory (export "memory") 2)

  ;; One step of a transposition. In each word, the bits of b under the mask change places with those of a
  ;; that lie higher by the distance.
  (func (export "swapBits") (param $a i32) (param $b i32) (param $distance i32) (param $mask i32) (param $bytes i32)
    (local $x v128) (local $y v128) (local $masks v128) (local $differing v128)
    (local.set $masks (i32x4.splat (local.get $mask)))
    (loop $next
      (local.set $x (v128.load (local.get $a)))
      (local.set $y (v128.load (local.get $b)))
      (local.set $differing
        (v128.and (v128.xor (i32x4.shr_u (local.get $x) (local.get $distance)) (local.get $y)) (local.get $masks)))
      (v128.store (local.get $a) (v128.xor (local.get $x) (i32x4.shl (local.get $differing) (local.get $distance))))
      (v128.store (local.get $b) (v128.xor (local.get $y) (local.get $differing)))
      (local.set $a (i32.add (local.get $a) (i32.const 16)))
      (local.set $b (i32.add (local.get $b) (i32.const 16)))
      (br_if $next (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 16))))))

  ;; For each user: table[number] |= word.
  (func (export "unite") (param $numbers i32) (param $words i32) (param $table i32) (param $bytes i32)
    (local $entry i32)
    (loop $next
      (local.set $entry (i32.add (local.get $table) (i32.shl (i32.load (local.get $numbers)) (i32.const 2))))
      (i32.store (local.get $entry) (i32.or (i32.load (local.get $entry)) (i32.load (local.get $words))))
      (local.set $numbers (i32.add (local.get $numbers) (i32.const 4)))
      (local.set $words (i32.add (local.get $words) (i32.const 4)))
      (br_if $next (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 4))))))

  ;; For each user in the bitmap: table[number] += 1.
  (func (export "count") (param $numbers i32) (param $bitmap i32) (param $table i32) (param $rowBytes i32)
    (local $at i32) (local $rest i32) (local $entry i32)
    (loop $word
      (if (local.tee $rest (i32.load (i32.add (local.get $bitmap) (local.get $at))))
        (then
          (loop $user
            (i32.add (local.get $numbers) (local.get $at))
            (i32.add (i32.mul (i32.ctz (local.get $rest)) (local.get $rowBytes)))
            (i32.shl (i32.load) (i32.const 2))
            (local.set $entry (i32.add (local.get $table)))
            (i32.store (local.get $entry) (i32.add (i32.load (local.get $entry)) (i32.const 1)))
            (br_if $user (local.tee $rest (i32.and (local.get $rest) (i32.sub (local.get $rest) (i32.const 1))))))))
      (br_if $word (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $rowBytes)))))

  ;; Writes a bitmap of the users whose number is set in the table, which is a bitmap in Redis's order.
  (func (export "lookUp") (param $numbers i32) (param $bitmap i32) (param $table i32) (param $rowBytes i32)
    (local $at i32) (local $row i32) (local $number i32) (local $word i32)
    (loop $rows
      (local.set $at (i32.const 0))
      (loop $words
        (local.set $number (i32.load (local.get $numbers)))
        (local.tee $word (i32.add (local.get $bitmap) (local.get $at)))
        (i32.load8_u (i32.add (local.get $table) (i32.shr_u (local.get $number) (i32.const 3))))
        (i32.shr_u (i32.xor (i32.and (local.get $number) (i32.const 7)) (i32.const 7)))
        ;; The bit enters at the top, and has moved down to its row's place after the last row.
        (i32.shl (i32.const 31))
        (i32.or (i32.shr_u (i32.load (local.get $word)) (i32.const 1)))
        (i32.store)
        (local.set $numbers (i32.add (local.get $numbers) (i32.const 4)))
        (br_if $words (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $rowBytes))))
      (br_if $rows (i32.ne (local.tee $row (i32.add (local.get $row) (i32.const 1))) (i32.const 32))))))
