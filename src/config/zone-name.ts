import { IANAZone } from 'luxon';

export const ZONE_NAME_RULE = 'an IANA name such as Europe/Berlin';

// Node accepts abbreviations that IANA does not have, and reads BST as Bangladesh and AST as Alaska.
const NON_IANA_ABBREVIATION = /^(?!UTC|UCT|GMT|[CEMW]ET|[EHM]ST|PRC|RO[CK])[a-z]{3}$/i;

export function isZoneName(text: string): boolean {
  return IANAZone.isValidZone(text) && !NON_IANA_ABBREVIATION.test(text);
}
