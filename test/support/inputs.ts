import fc from 'fast-check';
import { DateTime, FixedOffsetZone } from 'luxon';

// Generators of what callers send: mostly right or nearly so, since noise alone never gets past a parser.

const mostly = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 9 }, { arbitrary: rare, weight: 1 });

/** Half of the texts have a character or two replaced, added or dropped. */
export function mangled(texts) {
  const edit = fc.tuple(fc.nat(), fc.nat(1), fc.constantFrom('', ...'0139-+:.,TZd /%\n\0é٨'));
  const apply = (text, [place, dropped, added]) =>
    [...text].toSpliced(place % (text.length + 1), dropped, added).join('');
  const edits = fc.oneof(fc.constant([]), fc.array(edit, { minLength: 1, maxLength: 2 }));
  return fc.tuple(texts, edits).map(([text, all]) => all.reduce(apply, text));
}

const nearbyDays = fc.constantFrom('2020-05-17', '2020-5-18', '-3d', '-40d', 'yesterday');

export const days = fc.oneof(
  nearbyDays,
  fc.constantFrom('today', '-0d', '-99999d', '0000-01-01', '1000-01-01', '1969-12-31', '9999-12-31'),
  fc.tuple(fc.integer({ min: 2015, max: 2021 }), fc.nat(13), fc.nat(32)).map((parts) => parts.join('-')),
);

/** Valid ISO 8601 times, from a little before the first that can be recorded to after the last. */
export const times = fc
  .record({
    minutes: fc.noBias(fc.integer({ min: Date.UTC(1987, 0) / 60_000, max: Date.UTC(2023, 0) / 60_000 })),
    milliseconds: fc.constantFrom(0, 1_000, 59_999),
    quarterHours: fc.integer({ min: -48, max: 56 }),
    format: fc.constantFrom('basic', 'extended'),
    includeOffset: fc.boolean(),
    suppressSeconds: fc.boolean(),
  })
  .map(({ minutes, milliseconds, quarterHours, ...spelling }) => {
    const zone = FixedOffsetZone.instance(15 * quarterHours);
    return DateTime.fromMillis(minutes * 60_000 + milliseconds, { zone }).toISO(spelling);
  });

export const ids = fc.oneof(
  fc.nat(2 ** 33),
  fc.double(),
  mangled(fc.nat().map(String)),
  fc.string({ unit: 'binary', maxLength: 80, size: 'max' }),
  fc.constantFrom('.', '..', '__proto__', 'erase', '\ud800', '0x10', '8\n', '9'.repeat(400), 2 ** 53),
  fc.jsonValue({ maxDepth: 1 }),
);

/** A cursor is three numbers with dots between them, in Base64. */
export function partsOfCursor(cursor) {
  const [today, offset, fingerprint] = Buffer.from(cursor, 'base64url').toString().split('.').map(Number);
  return { today, offset, fingerprint };
}

/** A real cursor, with any of its parts replaced. */
export function cursors(real) {
  const { today, offset, fingerprint } = partsOfCursor(real);
  return fc
    .tuple(
      mostly(fc.constant(today), fc.nat(200_000)),
      fc.oneof(fc.constant(offset), fc.nat(100), fc.nat(2 ** 34)),
      mostly(fc.constant(fingerprint), fc.nat()),
    )
    .map((parts) => Buffer.from(parts.join('.')).toString('base64url'));
}

const junk = fc.jsonValue({ maxDepth: 2 });

const selections = fc.record(
  {
    from: mostly(nearbyDays, fc.oneof(mangled(days), junk)),
    to: mostly(fc.constantFrom(undefined, 'yesterday', '2020-06-01'), days),
    event: mostly(fc.constantFrom(undefined, 'view', 'constructor'), junk),
    match: mostly(fc.constantFrom(undefined, 'all', 'first'), fc.oneof(fc.constant('ever'), junk)),
    minDays: mostly(fc.constant(undefined), fc.oneof(fc.nat(4), junk)),
  },
  { requiredKeys: ['from'] },
);

export const { segments } = fc.letrec((tie) => {
  const operators = fc.constantFrom('and', 'or', 'xor', 'not');
  const listOf = (minLength, maxLength) => fc.array(tie('segments'), { minLength, maxLength });
  const malformed = fc.dictionary(operators, fc.oneof(junk, listOf(0, 3)), { maxKeys: 2 });
  return {
    segments: fc.oneof(
      { maxDepth: 3 },
      { arbitrary: mostly(selections, junk), weight: 4 },
      fc.record({ not: tie('segments') }),
      fc.record({ and: listOf(1, 3) }),
      fc.record({ or: listOf(1, 3) }),
      fc.record({ xor: listOf(2, 2) }),
      malformed,
    ),
  };
});
