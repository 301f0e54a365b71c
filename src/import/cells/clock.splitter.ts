const CLOCK = String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m))`;
const HALF_OF_DAY = String.raw`(?: ?(?<half>[ap])\.?m\.?)?`;
// After an offset, a zone's name adds nothing.
const OFFSET = String.raw`(?:UTC|GMT)? ?(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?(?: [a-z]+| ?[([].+[)\]])?`;
const ZONE = String.raw`(?: ?(?:${OFFSET}|(?<utc>Z|UTC|GMT)))?`;
const DATE_AND_CLOCK = new RegExp(`^(?<date>.+?)(?:T|,? (?:at )?)${CLOCK}${HALF_OF_DAY}${ZONE}$`, 'i');

/** Splits `May 17, 2020 3:04 PM +2` into its date, as it stands, and its time in ISO 8601: `15:04:00+0200`. */
export function splitClock(text: string): { date: string; isoClock: string } | undefined {
  const parts = DATE_AND_CLOCK.exec(text)?.groups;
  if (!parts) return undefined;
  const { date, hour, minute = '00', second = '00', half, sign, hours, minutes = '00', utc } = parts;
  if (half && Number(hour) > 12) return undefined;

  const hourOfDay = half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hour);
  const offset = sign ? sign + hours!.padStart(2, '0') + minutes : utc ? 'Z' : '';
  return { date: date!, isoClock: `${String(hourOfDay).padStart(2, '0')}:${minute}:${second}${offset}` };
}
