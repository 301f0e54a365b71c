;; Set operations on bitmaps in linear memory. Lengths are positive multiples of 128 bytes.
(module
  (memory (export "memory") 1)

  (func (export "and") (param $target i32) (param $a i32) (param $b i32) (param $bytes i32)
    (loop $block
      (v128.store offset=0 (local.get $target)
        (v128.and (v128.load offset=0 (local.get $a)) (v128.load offset=0 (local.get $b))))
      (v128.store offset=16 (local.get $target)
        (v128.and (v128.load offset=16 (local.get $a)) (v128.load offset=16 (local.get $b))))
      (v128.store offset=32 (local.get $target)
        (v128.and (v128.load offset=32 (local.get $a)) (v128.load offset=32 (local.get $b))))
      (v128.store offset=48 (local.get $target)
        (v128.and (v128.load offset=48 (local.get $a)) (v128.load offset=48 (local.get $b))))
      (local.set $target (i32.add (local.get $target) (i32.const 64)))
      (local.set $a (i32.add (local.get $a) (i32.const 64)))
      (local.set $b (i32.add (local.get $b) (i32.const 64)))
      (br_if $block (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 64))))))

  (func (export "or") (param $target i32) (param $a i32) (param $b i32) (param $bytes i32)
    (loop $block
      (v128.store offset=0 (local.get $target)
        (v128.or (v128.load offset=0 (local.get $a)) (v128.load offset=0 (local.get $b))))
      (v128.store offset=16 (local.get $target)
        (v128.or (v128.load offset=16 (local.get $a)) (v128.load offset=16 (local.get $b))))
      (v128.store offset=32 (local.get $target)
        (v128.or (v128.load offset=32 (local.get $a)) (v128.load offset=32 (local.get $b))))
      (v128.store offset=48 (local.get $target)
        (v128.or (v128.load offset=48 (local.get $a)) (v128.load offset=48 (local.get $b))))
      (local.set $target (i32.add (local.get $target) (i32.const 64)))
      (local.set $a (i32.add (local.get $a) (i32.const 64)))
      (local.set $b (i32.add (local.get $b) (i32.const 64)))
      (br_if $block (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 64))))))

  (func (export "xor") (param $target i32) (param $a i32) (param $b i32) (param $bytes i32)
    (loop $block
      (v128.store offset=0 (local.get $target)
        (v128.xor (v128.load offset=0 (local.get $a)) (v128.load offset=0 (local.get $b))))
      (v128.store offset=16 (local.get $target)
        (v128.xor (v128.load offset=16 (local.get $a)) (v128.load offset=16 (local.get $b))))
      (v128.store offset=32 (local.get $target)
        (v128.xor (v128.load offset=32 (local.get $a)) (v128.load offset=32 (local.get $b))))
      (v128.store offset=48 (local.get $target)
        (v128.xor (v128.load offset=48 (local.get $a)) (v128.load offset=48 (local.get $b))))
      (local.set $target (i32.add (local.get $target) (i32.const 64)))
      (local.set $a (i32.add (local.get $a) (i32.const 64)))
      (local.set $b (i32.add (local.get $b) (i32.const 64)))
      (br_if $block (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 64))))))

  (func (export "minus") (param $target i32) (param $a i32) (param $b i32) (param $bytes i32)
    (loop $block
      (v128.store offset=0 (local.get $target)
        (v128.andnot (v128.load offset=0 (local.get $a)) (v128.load offset=0 (local.get $b))))
      (v128.store offset=16 (local.get $target)
        (v128.andnot (v128.load offset=16 (local.get $a)) (v128.load offset=16 (local.get $b))))
      (v128.store offset=32 (local.get $target)
        (v128.andnot (v128.load offset=32 (local.get $a)) (v128.load offset=32 (local.get $b))))
      (v128.store offset=48 (local.get $target)
        (v128.andnot (v128.load offset=48 (local.get $a)) (v128.load offset=48 (local.get $b))))
      (local.set $target (i32.add (local.get $target) (i32.const 64)))
      (local.set $a (i32.add (local.get $a) (i32.const 64)))
      (local.set $b (i32.add (local.get $b) (i32.const 64)))
      (br_if $block (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 64))))))

  ;; Those in a, or in both b and c.
  (func (export "orBoth") (param $target i32) (param $a i32) (param $b i32) (param $c i32) (param $bytes i32)
    (loop $block
      (v128.store offset=0 (local.get $target)
        (v128.or (v128.load offset=0 (local.get $a))
          (v128.and (v128.load offset=0 (local.get $b)) (v128.load offset=0 (local.get $c)))))
      (v128.store offset=16 (local.get $target)
        (v128.or (v128.load offset=16 (local.get $a))
          (v128.and (v128.load offset=16 (local.get $b)) (v128.load offset=16 (local.get $c)))))
      (v128.store offset=32 (local.get $target)
        (v128.or (v128.load offset=32 (local.get $a))
          (v128.and (v128.load offset=32 (local.get $b)) (v128.load offset=32 (local.get $c)))))
      (v128.store offset=48 (local.get $target)
        (v128.or (v128.load offset=48 (local.get $a))
          (v128.and (v128.load offset=48 (local.get $b)) (v128.load offset=48 (local.get $c)))))
      (local.set $target (i32.add (local.get $target) (i32.const 64)))
      (local.set $a (i32.add (local.get $a) (i32.const 64)))
      (local.set $b (i32.add (local.get $b) (i32.const 64)))
      (local.set $c (i32.add (local.get $c) (i32.const 64)))
      (br_if $block (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 64))))))

  (func $bitsIn (param $v v128) (result i64)
    (i64.add (i64.popcnt (i64x2.extract_lane 0 (local.get $v))) (i64.popcnt (i64x2.extract_lane 1 (local.get $v)))))

  ;; The number of bits set in both a and b. Carry-save adders (the Harley-Seal method) sum eight vectors into
  ;; binary digits, so that only the highest digit is counted in the loop. They are written out, since a call is slow.
  (func (export "countBoth") (param $a i32) (param $b i32) (param $bytes i32) (result i32)
    (local $x v128) (local $y v128) (local $either v128)
    (local $ones v128) (local $twos v128) (local $fours v128) (local $eights v128)
    (local $twosA v128) (local $twosB v128) (local $foursA v128) (local $foursB v128)
    (local $count i64)
    (loop $block
      (local.set $x (v128.and (v128.load offset=0 (local.get $a)) (v128.load offset=0 (local.get $b))))
      (local.set $y (v128.and (v128.load offset=16 (local.get $a)) (v128.load offset=16 (local.get $b))))
      (local.set $either (v128.xor (local.get $x) (local.get $y)))
      (local.set $twosA (v128.or (v128.and (local.get $x) (local.get $y)) (v128.and (local.get $either) (local.get $ones))))
      (local.set $ones (v128.xor (local.get $either) (local.get $ones)))

      (local.set $x (v128.and (v128.load offset=32 (local.get $a)) (v128.load offset=32 (local.get $b))))
      (local.set $y (v128.and (v128.load offset=48 (local.get $a)) (v128.load offset=48 (local.get $b))))
      (local.set $either (v128.xor (local.get $x) (local.get $y)))
      (local.set $twosB (v128.or (v128.and (local.get $x) (local.get $y)) (v128.and (local.get $either) (local.get $ones))))
      (local.set $ones (v128.xor (local.get $either) (local.get $ones)))

      (local.set $either (v128.xor (local.get $twosA) (local.get $twosB)))
      (local.set $foursA (v128.or (v128.and (local.get $twosA) (local.get $twosB)) (v128.and (local.get $either) (local.get $twos))))
      (local.set $twos (v128.xor (local.get $either) (local.get $twos)))

      (local.set $x (v128.and (v128.load offset=64 (local.get $a)) (v128.load offset=64 (local.get $b))))
      (local.set $y (v128.and (v128.load offset=80 (local.get $a)) (v128.load offset=80 (local.get $b))))
      (local.set $either (v128.xor (local.get $x) (local.get $y)))
      (local.set $twosA (v128.or (v128.and (local.get $x) (local.get $y)) (v128.and (local.get $either) (local.get $ones))))
      (local.set $ones (v128.xor (local.get $either) (local.get $ones)))

      (local.set $x (v128.and (v128.load offset=96 (local.get $a)) (v128.load offset=96 (local.get $b))))
      (local.set $y (v128.and (v128.load offset=112 (local.get $a)) (v128.load offset=112 (local.get $b))))
      (local.set $either (v128.xor (local.get $x) (local.get $y)))
      (local.set $twosB (v128.or (v128.and (local.get $x) (local.get $y)) (v128.and (local.get $either) (local.get $ones))))
      (local.set $ones (v128.xor (local.get $either) (local.get $ones)))

      (local.set $either (v128.xor (local.get $twosA) (local.get $twosB)))
      (local.set $foursB (v128.or (v128.and (local.get $twosA) (local.get $twosB)) (v128.and (local.get $either) (local.get $twos))))
      (local.set $twos (v128.xor (local.get $either) (local.get $twos)))

      (local.set $either (v128.xor (local.get $foursA) (local.get $foursB)))
      (local.set $eights (v128.or (v128.and (local.get $foursA) (local.get $foursB)) (v128.and (local.get $either) (local.get $fours))))
      (local.set $fours (v128.xor (local.get $either) (local.get $fours)))

      (local.get $count)
      (i64.add (i64.popcnt (i64x2.extract_lane 0 (local.get $eights))))
      (i64.add (i64.popcnt (i64x2.extract_lane 1 (local.get $eights))))
      (local.set $count)
      (local.set $a (i32.add (local.get $a) (i32.const 128)))
      (local.set $b (i32.add (local.get $b) (i32.const 128)))
      (br_if $block (local.tee $bytes (i32.sub (local.get $bytes) (i32.const 128)))))
    (i64.mul (local.get $count) (i64.const 8))
    (i64.add (i64.mul (call $bitsIn (local.get $fours)) (i64.const 4)))
    (i64.add (i64.mul (call $bitsIn (local.get $twos)) (i64.const 2)))
    (i64.add (call $bitsIn (local.get $ones)))
    (i32.wrap_i64))

  ;; Lists the offsets of the bytes of a that are not zero, as 32-bit numbers, and returns how many there are.
  ;; It stops once it has more than the most that are wanted, and by then has up to 16 more.
  (func (export "listBytes") (param $list i32) (param $a i32) (param $bytes i32) (param $most i32) (result i32)
    (local $offset i32) (local $rest i32) (local $count i32)
    (loop $vector
      (local.tee $rest (i8x16.bitmask
        (i8x16.ne (v128.load (i32.add (local.get $a) (local.get $offset))) (v128.const i64x2 0 0))))
      (if
        (then
          (loop $byte
            (i32.store (i32.add (local.get $list) (i32.shl (local.get $count) (i32.const 2)))
              (i32.add (local.get $offset) (i32.ctz (local.get $rest))))
            (local.set $count (i32.add (local.get $count) (i32.const 1)))
            (br_if $byte (local.tee $rest (i32.and (local.get $rest) (i32.sub (local.get $rest) (i32.const 1))))))
          (if (i32.gt_u (local.get $count) (local.get $most)) (then (return (local.get $count))))))
      (br_if $vector (i32.ne (local.tee $offset (i32.add (local.get $offset) (i32.const 16))) (local.get $bytes))))
    (local.get $count))

  ;; Lists the 64-bit words of a that are not zero, in entries of 16 bytes: the word's offset, and the word.
  ;; Empty entries fill the list up to a multiple of four. Returns its length in bytes.
  (func (export "listWords") (param $list i32) (param $a i32) (param $bytes i32) (result i32)
    (local $end i32) (local $offset i32) (local $word i64)
    (local.set $end (local.get $list))
    (loop $block
      ;; Each word is written, and a zero is then overwritten, since a branch here would often be mispredicted.
      (i32.store (local.get $end) (i32.add (local.get $offset) (i32.const 0)))
      (i64.store offset=8 (local.get $end) (local.tee $word (i64.load offset=0 (local.get $a))))
      (local.set $end (i32.add (local.get $end) (i32.shl (i64.ne (local.get $word) (i64.const 0)) (i32.const 4))))
      (i32.store (local.get $end) (i32.add (local.get $offset) (i32.const 8)))
      (i64.store offset=8 (local.get $end) (local.tee $word (i64.load offset=8 (local.get $a))))
      (local.set $end (i32.add (local.get $end) (i32.shl (i64.ne (local.get $word) (i64.const 0)) (i32.const 4))))
      (i32.store (local.get $end) (i32.add (local.get $offset) (i32.const 16)))
      (i64.store offset=8 (local.get $end) (local.tee $word (i64.load offset=16 (local.get $a))))
      (local.set $end (i32.add (local.get $end) (i32.shl (i64.ne (local.get $word) (i64.const 0)) (i32.const 4))))
      (i32.store (local.get $end) (i32.add (local.get $offset) (i32.const 24)))
      (i64.store offset=8 (local.get $end) (local.tee $word (i64.load offset=24 (local.get $a))))
      (local.set $end (i32.add (local.get $end) (i32.shl (i64.ne (local.get $word) (i64.const 0)) (i32.const 4))))
      (local.set $a (i32.add (local.get $a) (i32.const 32)))
      (br_if $block (i32.ne (local.tee $offset (i32.add (local.get $offset) (i32.const 32))) (local.get $bytes))))
    (memory.fill (local.get $end) (i32.const 0) (i32.const 48))
    (i32.and (i32.add (i32.sub (local.get $end) (local.get $list)) (i32.const 48)) (i32.const -64)))

  ;; The number of bits set in both b and the bitmap whose words are listed. The list must not be empty.
  (func (export "countListed") (param $list i32) (param $b i32) (param $listBytes i32) (result i32)
    (local $count i64)
    (loop $block
      (local.get $count)
      (i64.add (i64.popcnt (i64.and (i64.load offset=8 (local.get $list))
        (i64.load (i32.add (local.get $b) (i32.load offset=0 (local.get $list)))))))
      (i64.add (i64.popcnt (i64.and (i64.load offset=24 (local.get $list))
        (i64.load (i32.add (local.get $b) (i32.load offset=16 (local.get $list)))))))
      (i64.add (i64.popcnt (i64.and (i64.load offset=40 (local.get $list))
        (i64.load (i32.add (local.get $b) (i32.load offset=32 (local.get $list)))))))
      (i64.add (i64.popcnt (i64.and (i64.load offset=56 (local.get $list))
        (i64.load (i32.add (local.get $b) (i32.load offset=48 (local.get $list)))))))
      (local.set $count)
      (local.set $list (i32.add (local.get $list) (i32.const 64)))
      (br_if $block (local.tee $listBytes (i32.sub (local.get $listBytes) (i32.const 64)))))
    (i32.wrap_i64 (local.get $count))))
